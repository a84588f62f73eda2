"""The same answer must come from a server dry run, from `managedFields`, and from a dump."""

import json
import socket

import pytest
import yaml

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, CLONESETS, Resource
from kubectl_kruise.model.template import with_webhook_defaults
from tests.support.conversion import upgrade_crd
from tests.support.daemonsets import ALPHA, BETA, daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.webhooks import Outage, aimed_at, small_configurations

READ_EVERYTHING = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
WEB = cloneset(pvcs=True, updateStrategy={"type": "InPlaceIfPossible", "maxUnavailable": 3})
PINNED = patched(WEB, {"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}}}})
QUOTAS = Resource("", "v1", "resourcequotas", "ResourceQuota")


def plan(cluster, *manifests, flags="", **options):
    command = f"plan -f - --fail-on data-loss {flags}"
    return cluster.kruise(command, input=yaml.safe_dump_all(manifests), check=False, **options)


def plan_each_way(cluster, *manifests, flags=""):
    """With full rights, with the right to read, and from a dump."""
    (cluster.directory / "dump.yaml").write_text(cluster.kruise("dump").stdout)
    return [
        plan(cluster, *manifests, flags=flags),
        plan(cluster, *manifests, flags=flags, kubeconfig=cluster.user(READ_EVERYTHING)),
        plan(cluster, *manifests, flags=f"{flags} --state dump.yaml"),
    ]


def named(name, manifest):
    return json.loads(json.dumps(manifest).replace('"web"', f'"{name}"'))


def test_a_dropped_field_is_seen_whoever_applies_it(cluster, helm):
    helm[3].upgrade("three", [named("three", PINNED)])
    helm[4].upgrade("four", [named("four", PINNED)])
    both = yaml.safe_dump_all([named("argo", PINNED), named("scaled", WEB)])
    cluster.kubectl("apply --server-side --field-manager=argocd-controller -f -", input=both)
    cluster.create(named("created", PINNED))
    cluster.kruise("reconcile --until-settled")
    stored = cluster.list(CLONESETS)
    manifests = [named(name, WEB) for name in ("three", "four", "argo", "created")]
    manifests.append(patched(named("scaled", WEB), {"spec": {"replicas": None}}))

    for result in plan_each_way(cluster, *manifests, flags="-o json"):
        found = {
            each["name"]: (*each["appliedBy"].values(), len(each["claimsDeleted"]))
            for each in json.loads(result.stdout)["workloads"]
        }
        assert result.returncode == 2
        assert found == {
            "three": ("helm", "helm", False, 3),
            "four": ("helm", "helm", True, 3),
            "argo": ("server-side", "argocd-controller", True, 3),
            "scaled": ("server-side", "argocd-controller", True, 2),
            "created": ("kubectl", "kubectl-client-side-apply", False, 0),
        }
    assert cluster.list(CLONESETS) == stored
    for flags in ("--applied-by kubectl", "--field-manager someone-else"):
        assert plan(cluster, named("argo", WEB), flags=flags).returncode == 0


def test_what_only_helms_secret_tells_is_unknown_until_it_is_given(cluster, helm):
    helm[3].upgrade("shop", [WEB])
    cluster.kubectl(f"scale {CLONESETS.full_name}/web --replicas=4")
    cluster.kruise("reconcile --until-settled")
    (cluster.directory / "installed.yaml").write_text(helm[3]("get manifest shop").stdout)

    unsure, told = (plan(cluster, WEB, flags=flags) for flags in ("", "--helm-manifest installed.yaml"))

    assert (unsure.returncode, "--helm-manifest" in unsure.stderr) == (2, True)
    assert (told.returncode, "No change" in told.stdout) == (0, True)


def test_an_image_costs_the_pvcs_while_a_rescue_keeps_the_defaults_out(cluster):
    defaults = {"spec": {"template": with_webhook_defaults(WEB["spec"]["template"], (1, 9))}}
    cluster.kubectl("apply -f -", input=json.dumps(WEB))
    cluster.patch(CLONESETS, "web", defaults)
    cluster.kruise("reconcile --until-settled")
    edited = patched(WEB, new_image("shop:2"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        outage = Outage(cluster, [aimed_at(closed.getsockname()[1], each) for each in small_configurations()])
        try:
            outage.begin()
            down = plan(cluster, edited)
            cluster.kruise("rescue start --workloads --yes")
            cluster.eventually(outage.admits_pods)
            rescued = plan_each_way(cluster, edited)
        finally:
            outage.end()

    assert (down.returncode, "while a webhook is down" in down.stderr) == (0, True)
    assert [(each.returncode, "3 PVCs deleted" in each.stdout) for each in rescued] == [(2, True)] * 3


def test_a_policys_refusal_and_a_full_quota_are_reported(cluster):
    cluster.create(WEB)
    cluster.kruise("reconcile --until-settled")
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": cluster.namespace}}
    rule = {"apiGroups": ["apps.kruise.io"], "apiVersions": ["*"], "resources": ["clonesets"], "operations": ["UPDATE"]}
    here = {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}}
    policy = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": here},
        "validations": [{"expression": "object.spec.replicas < 9", "message": "too many"}],
    }
    cluster.create(header | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
    binding = {"policyName": cluster.namespace, "validationActions": ["Deny"]}
    cluster.create(header | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
    cluster.kubectl("create quota team --hard=pods=4")
    cluster.eventually(lambda: cluster.get(QUOTAS, "team").get("status", {}).get("used") == {"pods": "3"})
    too_many = f'patch {CLONESETS.full_name}/web --type=merge --dry-run=server -p \'{{"spec":{{"replicas":9}}}}\''
    cluster.eventually(lambda: cluster.kubectl(too_many, check=False).returncode)

    refused, stalled = (plan(cluster, patched(WEB, {"spec": {"replicas": replicas}})) for replicas in (9, 5))

    assert (refused.returncode, "too many" in refused.stderr) == (1, True)
    assert "Stalls" in stalled.stdout
    assert "quota team has no room for all the new pods (pods: 3 of 4 used)" in stalled.stdout


@pytest.mark.crds("kruise-1.6.2")
def test_a_manifest_is_converted_while_the_conversion_webhook_is_down(cluster, reference):
    cluster.kubectl("apply -f -", input=json.dumps(daemonset(version=ALPHA)))
    cluster.kruise("reconcile --until-settled")
    upgrade_crd(cluster, reference, "kruise-1.9.0", ADVANCED_DAEMONSETS)

    for version in (ALPHA, BETA):
        results = plan_each_way(cluster, daemonset(version=version, image="shop:2"))
        assert [(each.returncode, "3 pods recreated" in each.stdout) for each in results] == [(0, True)] * 3, results
