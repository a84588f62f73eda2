"""A pod that cannot be updated stays in service."""

from kubectl_kruise.kube.errors import Invalid
from kubectl_kruise.model.resources import PODS
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import Answer
from tests.support.watching import Running, names

ALL_AT_ONCE = {"type": "InPlaceIfPossible", "maxUnavailable": "100%"}


def freeze(cluster, pod):
    """Have admission refuse any new image for this one pod."""
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": cluster.namespace}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["pods"]}
    check = {"expression": "object.spec.containers[0].image == 'shop:1'", "message": "it is frozen"}
    policy = {"matchConstraints": {"resourceRules": [rule | {"resourceNames": [pod]}]}, "validations": [check]}
    binding = {"policyName": cluster.namespace, "validationActions": ["Deny"]}
    cluster.create({**header, "kind": "ValidatingAdmissionPolicy", "spec": policy})
    cluster.create({**header, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding})

    def is_in_force():
        try:
            cluster.patch(PODS, pod, new_image("shop:2")["spec"]["template"], patch_type="strategic", dry_run=True)
        except Invalid as refusal:
            return "it is frozen" in refusal.message
        return False

    cluster.eventually(is_in_force)


def test_a_pod_that_admission_alone_refuses_to_change_is_never_made_unready(cluster, proxy):
    web = Running(cluster, cloneset(updateStrategy=ALL_AT_ONCE))
    web.settle()
    frozen = names(web.pods())[1]
    freeze(cluster, frozen)
    web.edit(new_image("shop:2"))

    result = cluster.kruise("reconcile --once --concurrency 1", kubeconfig=proxy.kubeconfig, check=False)

    assert (result.returncode, "it is frozen" in result.stderr) == (1, True)
    assert all("dryRun" in each.query for each in proxy.writes if frozen in each.path)
    cluster.eventually(lambda: web.ready_images()["shop:1"] == 1)


def test_a_pod_whose_update_is_refused_after_the_dry_run_is_made_ready_again(cluster, proxy):
    web = Running(cluster, cloneset(replicas=1, updateStrategy=ALL_AT_ONCE))
    web.settle()
    web.edit(new_image("shop:2"))
    proxy.rule = lambda each: (
        Answer(403) if b"shop:2" in each.body and "/pods/" in each.path and not each.query else None
    )

    assert cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig, check=False).returncode == 1

    cluster.eventually(lambda: web.ready_images() == {"shop:1": 1})
