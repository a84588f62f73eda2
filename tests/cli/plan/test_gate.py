"""`--fail-on` on a cluster: with the real Helm, and as users who may not read everything."""

import json

import pytest
import yaml

from kubectl_kruise.cli.main import run
from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.resources import PVCS, UNITED_DEPLOYMENTS
from tests.support.manifests import DATA_PVC, cloneset, new_image
from tests.support.statefulsets import retention, statefulset
from tests.support.watching import Running, is_staying, names

CONFIG = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
WEB = cloneset(replicas=2, pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})
ENV = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "shop:1", "env": [{"name": "A"}]}]}}}}


def gate(cluster, *manifests, flags="", **options):
    line = f"plan -f - --fail-on data-loss -o json {flags}"
    result = cluster.kruise(line, input=yaml.safe_dump_all(manifests), check=False, **options)
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


def reader(cluster, *resources):
    rule = {"apiGroups": ["", "apps", "apps.kruise.io"], "resources": [*resources], "verbs": ["get", "list"]}
    return cluster.user([rule], namespaced=True)


def test_helm_deletes_the_pvcs_that_were_forecast_and_no_others(cluster, helm):
    elsewhere = cluster.add_namespace()
    kept = patched(
        cloneset("kept", replicas=1, pvcs=True), {"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}
    )
    far = patched(cloneset("far", replicas=1, pvcs=True), {"metadata": {"namespace": elsewhere}})
    sets = [
        statefulset(name.lower(), replicas=1, pvcs=True, **retention(deleted=name)) for name in ("Retain", "Delete")
    ]
    helm[4].upgrade("shop", [CONFIG, WEB, kept, far, *sets])
    for namespace in (cluster.namespace, elsewhere):
        cluster.kruise(f"reconcile --until-settled --timeout=90s -n {namespace}")

    def pvcs():
        found = [*cluster.list(PVCS), *cluster.list(PVCS, namespace=elsewhere)]
        return set(names(filter(is_staying, found)))

    before = pvcs()
    status, hint = gate(cluster, CONFIG)
    [warning] = hint["warnings"]
    assert (status, f"cloneset/far in {elsewhere}" in warning, "--helm-release shop" in warning) == (0, True, True)

    status, document = gate(cluster, CONFIG, flags=f"--helm-release shop -n {cluster.namespace}")
    assert (status, sorted(each["name"] for each in document["pruned"])) == (2, ["delete", "far", "retain", "web"])
    lost = {name for each in document["pruned"] for name in each["claimsDeleted"]}
    assert (len(before), len(lost)) == (6, 4)

    helm[4].upgrade("shop", [CONFIG])
    cluster.eventually(lambda: pvcs() == before - lost)


@pytest.mark.crds("kruise-1.9.0-other")
def test_a_united_deployment_fails_when_it_changes_or_is_dropped(cluster, helm):
    subsets = {"subsets": [{"name": "a"}]}
    spec = {
        "selector": WEB["spec"]["selector"],
        "template": {"cloneSetTemplate": {"spec": WEB["spec"]}},
        "topology": subsets,
    }
    united = {"apiVersion": WEB["apiVersion"], "kind": "UnitedDeployment", "metadata": {"name": "web"}, "spec": spec}
    assert gate(cluster, united)[0] == 0
    helm[3].upgrade("shop", [CONFIG, united])
    uid = cluster.get(UNITED_DEPLOYMENTS, "web")["metadata"]["uid"]
    owner = {"apiVersion": united["apiVersion"], "kind": united["kind"], "name": "web", "uid": uid, "controller": True}
    child = Running(cluster, patched(WEB, {"metadata": {"name": "web-a", "ownerReferences": [owner]}}))
    child.settle()

    assert gate(cluster, CONFIG, united, flags="--helm-release shop")[0] == 0
    status, document = gate(cluster, patched(united, {"spec": {"template": {"cloneSetTemplate": ENV}}}))
    assert (status, [each["kind"] for each in document["notForecast"]]) == (2, ["UnitedDeployment"])
    status, document = gate(cluster, CONFIG, flags="--helm-release shop")
    assert (status, [each["claimsDeleted"] for each in document["pruned"]]) == (2, [names(cluster.list(PVCS))])


def test_a_namespace_user_passes_an_image_and_not_what_a_gate_decides(cluster):
    Running(cluster, WEB).settle()
    user = reader(cluster, "clonesets", "pods", "controllerrevisions", "persistentvolumeclaims")
    image = patched(WEB, new_image("shop:2"))
    bigger = patched(DATA_PVC, {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
    both = patched(image, {"spec": {"volumeClaimTemplates": [bigger]}})

    assert gate(cluster, image, flags="--fail-on recreate --helm-release shop", kubeconfig=user)[0] == 0
    status, document = gate(cluster, both, kubeconfig=user)
    assert (status, "RecreatePodWhenChangeVCTInCloneSetGate" in document["notForecast"][0]["remedy"]) == (2, True)
    # An administrator sees that no manager is installed.
    assert gate(cluster, both)[0] == 0


def test_pvcs_that_may_not_be_listed_are_not_taken_for_none(cluster):
    Running(cluster, WEB).settle()
    user = reader(cluster, "clonesets", "pods", "controllerrevisions")
    changes = patched(WEB, new_image("shop:2")), patched(WEB, ENV)
    assert [gate(cluster, each, kubeconfig=user)[0] for each in changes] == [0, 2]


def test_a_new_workload_passes_and_its_namesake_elsewhere_is_named(cluster):
    elsewhere = cluster.add_namespace()
    cluster.create(patched(WEB, {"metadata": {"namespace": elsewhere}}))
    status, document = gate(cluster, WEB)
    assert (status, [elsewhere in each for each in document["warnings"]]) == (0, [True])


def test_a_config_map_passes_with_no_cluster_at_all(tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    assert run(["plan", "-f", str(tmp_path / "config.yaml"), "--fail-on", "data-loss"]) == 0


def test_a_workload_that_a_narrow_dump_lacks_is_not_taken_for_new(cluster):
    cluster.create(WEB)
    statuses = []
    for target in ("", "cloneset/web"):
        (cluster.directory / "dump.yaml").write_text(cluster.kruise(f"dump {target}").stdout)
        statuses.append(gate(cluster, cloneset("api", pvcs=True), flags="--state dump.yaml")[0])
    assert statuses == [0, 2]
