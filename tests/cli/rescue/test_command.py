import json
import os
import pty
import signal
import socket
import subprocess
import sys

import pytest

from kubectl_kruise.model.resources import CLONESETS, PODS
from kubectl_kruise.model.webhooks import MutatingConfiguration, ValidatingConfiguration
from kubectl_kruise.planner.rescue.record import RECORD_ANNOTATION
from tests.support import builders
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import Answer, DropReply, Hang, Pass, nth
from tests.support.upstream import give_lease_to_manager
from tests.support.webhooks import Outage, aimed_at, small_configurations

IN_PLACE = {"updateStrategy": {"type": "InPlaceIfPossible"}}
MARKED = {"lifecycle": {"preDelete": {"labelsHandler": {"app": "web"}, "markPodNotReady": True}}}
BOTH = pytest.mark.parametrize("outage", ["small", "official"], indirect=True)
MAY_RESCUE = {"apiGroups": ["admissionregistration.k8s.io"], "verbs": ["get", "patch"], "resources": ["*"]}


@pytest.fixture
def outage(request, cluster):
    manifests = small_configurations()
    if getattr(request, "param", "") == "official":
        manifests = json.loads((request.getfixturevalue("reference") / "webhooks/kruise-1.6.2.json").read_text())
        manifests = manifests["items"]
    # Bound and not listening: connections are refused, and nothing else can take the port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        outage = Outage(cluster, [aimed_at(closed.getsockname()[1], each) for each in manifests])
        yield outage
        outage.end()


def is_real_patch(request):
    return request.method == "PATCH" and "dryRun" not in request.query


def run_web(cluster, **spec):
    cluster.create(cloneset(replicas=2, **spec))
    cluster.kruise("reconcile --until-settled")
    # Creation times are whole seconds, and these pods must be older than any rescue.
    later = cluster.client.now() + 2
    cluster.eventually(lambda: cluster.client.now() > later)


def findings(cluster, source=""):
    report = json.loads(cluster.kruise(f"status -o json {source}").stdout)
    return {finding["code"]: finding for finding in report["findings"]}


@BOTH
@pytest.mark.parametrize("spec", [IN_PLACE, MARKED], ids=["in-place", "markPodNotReady"])
def test_reconcile_points_to_rescue_before_it_touches_a_pod(cluster, outage, spec):
    run_web(cluster, **spec)
    cluster.patch(CLONESETS, "web", new_image("shop:2"))
    outage.begin()
    before = cluster.list(PODS)

    for mode in ("--once", "--until-settled", ""):
        result = cluster.kruise(f"reconcile {mode}", check=False)
        assert (result.returncode, "kubectl kruise rescue start" in result.stderr) == (1, True)

    assert cluster.list(PODS) == before


@BOTH
def test_a_rescue_lets_a_rollout_finish_in_one_namespace_and_leaves_no_trace(cluster, outage):
    other = cluster.add_namespace()
    run_web(cluster, **IN_PLACE)
    old = {pod["metadata"]["name"] for pod in cluster.list(PODS)}
    cluster.patch(CLONESETS, "web", new_image("shop:2", replicas=3))
    outage.begin()
    assert "webhook-unreachable" in findings(cluster)

    cluster.kruise("rescue start --yes")
    cluster.eventually(outage.admits_pods)
    cluster.kruise("reconcile --until-settled")

    assert not outage.admits_pods(other)
    assert [pod["spec"]["containers"][0]["image"] for pod in cluster.list(PODS)] == ["shop:2"] * 3
    (new,) = {pod["metadata"]["name"] for pod in cluster.list(PODS)} - old
    (cluster.directory / "dump.yaml").write_text(cluster.kruise("dump").stdout)
    for found in (findings(cluster), findings(cluster, "-f dump.yaml")):
        assert "webhook-unreachable" not in found
        assert [name for name in found["rescue-open"]["objects"] if name.startswith("pod/")] == [f"pod/{new}"]

    said = cluster.kruise("rescue stop").stdout

    assert new in said
    assert not any(name in said for name in old)
    assert outage.configurations() == outage.original
    assert "rescue-open" not in findings(cluster)
    cluster.eventually(lambda: not outage.admits_pods())


@BOTH
def test_workloads_can_be_edited_only_on_request(cluster, outage):
    cluster.create(cloneset())
    outage.begin()
    cluster.kruise("rescue start --yes")
    assert "failed calling webhook" in cluster.kubectl("label clonesets web a=b", check=False).stderr
    assert "--workloads" in cluster.kruise("rescue start").stdout

    assert "no validation" in cluster.kruise("rescue start --yes --workloads").stdout

    cluster.eventually(lambda: cluster.kubectl("label clonesets web a=b", check=False).returncode == 0)
    assert "nothing to do" in cluster.kruise("rescue start").stdout
    cluster.kruise("rescue stop")
    assert outage.configurations() == outage.original


def test_namespaces_are_closed_separately_or_all_at_once(cluster, outage):
    second, third = cluster.add_namespace(), cluster.add_namespace()
    outage.begin()
    for namespace in (cluster.namespace, second, third):
        cluster.kruise(f"rescue start -y -n {namespace}")

    assert second in cluster.kruise("rescue stop").stdout.partition("Still under a rescue")[2]

    cluster.eventually(lambda: not outage.admits_pods())
    assert outage.admits_pods(second)
    cluster.kruise("rescue stop -A")
    assert outage.configurations() == outage.original
    assert cluster.kruise("rescue stop -A").stdout == "No rescue is open.\n"


def test_nothing_changes_without_consent_or_in_a_dry_run(cluster, outage):
    outage.begin()

    unasked = cluster.kruise("rescue start", input="y\n", check=False)
    assert (unasked.returncode, "pass --yes" in unasked.stderr) == (1, True)
    assert "opened vpod.kb.io (dry run)" in cluster.kruise("rescue start --dry-run").stdout
    assert "not found" in cluster.kruise("rescue start -y -n no-such", check=False).stderr
    assert outage.configurations() == outage.original

    cluster.kruise("rescue start -y")
    opened = outage.configurations()
    assert "restored vpod.kb.io (dry run)" in cluster.kruise("rescue stop --dry-run").stdout
    assert outage.configurations() == opened


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1)])
def test_on_a_terminal_it_asks(outage, answer, status):
    outage.begin()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)

    command = [sys.executable, "-m", "kubectl_kruise", "rescue", "start"]
    result = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=240)
    os.close(keyboard)
    os.close(terminal)

    assert (result.returncode, "[y/N]" in result.stderr) == (status, True)
    assert (outage.configurations() != outage.original) is (status == 0)


def test_it_is_refused_while_a_manager_holds_its_lease(cluster, outage):
    give_lease_to_manager(cluster)
    outage.begin()

    result = cluster.kruise("rescue start --yes --assume-no-manager", check=False)

    assert (result.returncode, "kruise-manager is running" in result.stderr) == (1, True)
    assert outage.configurations() == outage.original


def test_it_is_refused_when_the_webhook_answers_though_there_is_no_lease(cluster, outage, proxy):
    outage.begin()
    proxy.rule = lambda request: Answer(201, body=b"{}") if request.method == "POST" else None

    result = cluster.kruise("rescue start --yes", kubeconfig=proxy.kubeconfig, check=False)

    assert (result.returncode, "kruise-manager is serving" in result.stderr) == (1, True)
    assert outage.configurations() == outage.original


def test_it_is_refused_when_the_service_has_a_ready_endpoint(cluster, outage, proxy):
    outage.manifests[1]["webhooks"][0] |= {
        "clientConfig": {"service": {"namespace": cluster.namespace, "name": "hook"}},
        # So that the API server never calls it.
        "objectSelector": {"matchLabels": {"matches": "nothing"}},
    }
    outage.begin()
    metadata = {"name": "hook", "namespace": cluster.namespace, "labels": {"kubernetes.io/service-name": "hook"}}
    slices = {"metadata": {}, "items": [{"metadata": metadata, "endpoints": [{"conditions": {"ready": True}}]}]}
    reply = Answer(200, body=json.dumps(slices).encode())
    proxy.rule = lambda request: reply if request.path.endswith("/endpointslices") else None

    result = cluster.kruise("rescue start --yes", kubeconfig=proxy.kubeconfig, check=False)

    assert (result.returncode, "has a ready endpoint" in result.stderr) == (1, True)


def test_the_right_to_patch_both_configurations_is_enough_and_one_is_not(cluster, outage):
    half = [MAY_RESCUE | {"verbs": ["get"]}, MAY_RESCUE | {"resources": [MutatingConfiguration.resource.plural]}]
    partial, whole = cluster.user(half), cluster.user([MAY_RESCUE])
    outage.begin()

    assert "--assume-no-manager" in cluster.kruise("rescue start -y", kubeconfig=whole, check=False).stderr
    refused = cluster.kruise("rescue start -y --assume-no-manager", kubeconfig=partial, check=False)
    assert "'patch' on validatingwebhookconfigurations" in refused.stderr
    assert outage.configurations() == outage.original

    cluster.kruise("rescue start -y --assume-no-manager", kubeconfig=whole)
    cluster.eventually(outage.admits_pods)
    assert "which they are is unknown" in cluster.kruise("rescue stop", kubeconfig=whole).stdout
    assert outage.configurations() == outage.original


@pytest.mark.parametrize("killed", ["start -y", "stop"])
@pytest.mark.parametrize("then", ["start -y", "stop"])
def test_a_run_killed_between_the_configurations_can_be_finished_or_undone(cluster, outage, proxy, killed, then):
    outage.begin()
    if killed == "stop":
        cluster.kruise("rescue start -y")
    proxy.rule = nth(2, Hang(), is_real_patch)
    process = cluster.start_kruise(f"rescue {killed}", kubeconfig=proxy.kubeconfig)
    cluster.eventually(lambda: sum(map(is_real_patch, proxy.requests)) == 2)
    assert process.kill() == -signal.SIGKILL
    # Pods may be created, and not yet deleted.
    assert [RECORD_ANNOTATION in annotations for annotations, _ in outage.configurations()] == [True, False]

    if then != "stop":
        cluster.kruise(f"rescue {then}")
        assert all(RECORD_ANNOTATION in annotations for annotations, _ in outage.configurations())
    cluster.kruise("rescue stop")

    assert outage.configurations() == outage.original


@pytest.mark.parametrize("fault", [DropReply(), DropReply(applied=False), Answer(500, applied=True), Answer(409)])
def test_a_write_of_unknown_outcome_is_looked_up(cluster, outage, proxy, fault):
    outage.begin()
    for line, word in (("start -y", "opened"), ("stop", "restored")):
        proxy.rule = nth(1, fault, is_real_patch)
        said = cluster.kruise(f"rescue {line}", kubeconfig=proxy.kubeconfig).stdout
        assert (said.count(f"{word} mpod"), said.count(f"{word} vpod")) == (1, 1)

    assert outage.configurations() == outage.original


def test_an_edit_that_races_with_ours_is_kept(cluster, outage, proxy):
    outage.begin()
    change = [{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 3}]
    race = Pass(before=lambda: outage.edit(MutatingConfiguration, change, patch_type="json"))
    proxy.rule = nth(1, race, is_real_patch)

    cluster.kruise("rescue start -y", kubeconfig=proxy.kubeconfig)
    cluster.eventually(outage.admits_pods)
    cluster.kruise("rescue stop")

    outage.original[0][1][0]["timeoutSeconds"] = 3
    assert outage.configurations() == outage.original


def test_a_revert_is_noticed_and_stop_still_cleans_up(cluster, outage):
    cluster.create(cloneset())
    outage.begin()
    cluster.kruise("rescue start -y")
    revert = {"webhooks": outage.original[1][1]}

    outage.edit(ValidatingConfiguration, revert)
    assert "GitOps agent: vpod.kb.io" in findings(cluster)["rescue-open"]["message"]
    assert "closed these again: vpod.kb.io" in cluster.kruise("rescue start -y").stdout
    outage.edit(ValidatingConfiguration, revert)

    assert "had been reverted" in cluster.kruise("rescue stop").stdout
    assert outage.configurations() == outage.original


def test_stop_fails_if_a_manager_has_saved_the_opened_entries_for_good(cluster, outage):
    outage.begin()
    cluster.kruise("rescue start -y")
    saved = json.dumps(outage.configurations()[0][1])
    outage.edit(MutatingConfiguration, {"metadata": {"annotations": {"template": saved}}})

    result = cluster.kruise("rescue stop", check=False)

    assert (result.returncode, "mpod.kb.io in the template annotation" in result.stderr) == (1, True)
    assert [entries for _, entries in outage.configurations()] == [entries for _, entries in outage.original]


@pytest.mark.parametrize("is_external", [True, False])
def test_the_template_is_filled_unless_certificates_are_external(cluster, outage, is_external):
    spec = cloneset(replicas=0)["spec"]
    spec["template"]["spec"]["containers"][0]["args"] = [f"--feature-gates=EnableExternalCerts={is_external}"]
    metadata = {"name": "kruise-controller-manager"}
    cluster.create({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
    outage.begin()

    cluster.kruise("rescue start -y")

    assert [bool(annotations.get("template")) for annotations, _ in outage.configurations()] == [not is_external] * 2


def install(cluster, kind, scope, group="apps.kruise.io"):
    plural, schema = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]}
    header = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    cluster.create({**header, "metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    cluster.eventually(lambda: cluster.kubectl(f"get {plural}.{group}", check=False).returncode == 0)
    return {"apiVersion": f"{group}/v1alpha1", "kind": kind}


def test_it_says_what_pods_will_lack_and_afterwards_which_do(cluster, outage):
    sidecars = install(cluster, "SidecarSet", "Cluster")
    spec = {"selector": {"matchLabels": {"app": "web"}}, "containers": [{"name": "envoy"}]}
    cluster.create({**sidecars, "metadata": {"name": "mesh"}, "spec": spec})
    cluster.create({**sidecars, "metadata": {"name": "far"}, "spec": spec | {"namespace": "elsewhere"}})
    cluster.create({**install(cluster, "WorkloadSpread", "Namespaced"), "metadata": {"name": "zones"}})
    budgets = install(cluster, "PodUnavailableBudget", "Namespaced", "policy.kruise.io")
    cluster.create({**budgets, "metadata": {"name": "most"}})
    outage.begin()

    said = cluster.kruise("rescue start -y").stdout

    assert "sidecars envoy, for pods with app=web (sidecarset/mesh)" in said
    assert [name in said for name in ("workloadspread/zones", "budget/most", "sidecarset/far")] == [True, True, False]
    cluster.eventually(outage.admits_pods)
    cluster.create(builders.pod("bare", labels={"app": "web"}))
    cluster.create(builders.pod("other"))
    cluster.create(builders.pod("served", annotations={"kruise.io/sidecarset-injected-list": "mesh"}))
    listed = [line for line in cluster.kruise("rescue stop").stdout.splitlines() if line.startswith("  pod/")]
    assert listed == ["  pod/bare lacks envoy", "  pod/other has every expected sidecar"]
