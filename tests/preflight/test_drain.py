import pytest

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.times import format_time
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.manager import NEWEST_VERSION, Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.upstream import KRUISE_MANAGER, ControllerDeployment
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.preflight.drain.report import drain_preflight
from kubectl_kruise.render.preflight import preflight_json
from tests.support.estate import (
    HOSTNAME,
    NOW,
    controller,
    eviction_webhook,
    facts_of,
    guarded_pod,
    made,
    node,
    of_kind,
    pdb,
    pod,
    pub,
    service,
    snapshot_of,
    stored,
    told,
)
from tests.support.evidence import lease

BLOCKED, WAITS, STRANDED = "error drain-blocked", "info drain-waits", "error drain-strands-pods"
WAITING, EMPTIED = "warning drain-strands-pods", "error drain-empties-service"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
OF_WEB = {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": HOSTNAME}
APART = {"affinity": {"podAntiAffinity": {REQUIRED: [OF_WEB]}}}
SPREAD = {**OF_WEB, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
MANAGER = lease(NOW)
DOWN = made(ControllerDeployment, KRUISE_MANAGER.deployment)
REUSING = of_kind("cloneset", "web", spec={})
NOT_REUSING = of_kind("cloneset", "web", spec={"scaleStrategy": {"disablePVCReuse": True}})
AGENT = controller("DaemonSet", "agent", "apps.kruise.io/v1beta1")
WEBHOOK_SERVICE = {"clientConfig": {"service": {"namespace": "default", "name": "manager"}}}


def forecast(*objects, nodes=("node-1",), unread=(), manager=None):
    snapshot = snapshot_of(node("node-1"), node("node-2"), *objects, unread=unread)
    return drain_preflight(nodes, facts_of(snapshot, manager))


def web(*nodes, **fields):
    return [pod(f"web-{index}", f"node-{number}", **fields) for index, number in enumerate(nodes)]


def clone(owner, **volume):
    return [owner, MANAGER, pod("web-a", owners=[owner], mounts=["data"]), *stored("data", owners=[owner], **volume)]


def asking(cpu, **more):
    return {"containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}, **more}]}


def sick(name="web-x", on="node-2", **fields):
    return pod(name, on, ready=False, **fields)


FAILED_SYNC = {"disruptionsAllowed": 0, "observedGeneration": 0, "conditions": [{"reason": "SyncFailed"}]}
BUDGETS = {
    "within the allowance": ([*web(1, 2), pdb(2, 1)], "Passed", []),
    "needs every pod": ([*web(1, 2), pdb(2, 2)], "Failed", [BLOCKED]),
    "needs every pod, but has none here": ([*web(2, 2), pdb(2, 2)], "Passed", []),
    "refills": ([*web(1, 1, 2), pdb(3, 2)], "Passed", [WAITS]),
    "used up for long": ([*web(1, 2), sick(), pdb(2, 2, expected=3)], "Failed", [BLOCKED]),
    "used up by a pod that is starting": ([*web(1, 2), sick(age=5), pdb(2, 2, expected=3)], "Unknown", []),
    "used up by a pod that is missing": ([*web(1, 2), pdb(2, 2, expected=3)], "Failed", [BLOCKED]),
    "too few are starting": ([*web(1), sick(age=5), sick("web-y"), pdb(1, 2, expected=3)], "Failed", [BLOCKED]),
    "a ready pod is not counted yet": ([*web(1, 2), pdb(1, 1, expected=2)], "Unknown", []),
    "its spec has just changed": ([*web(1, 2), pdb(2, 1, status={"observedGeneration": 0})], "Unknown", []),
    "cannot be counted": ([*web(1, 2), pdb(2, 1, status=FAILED_SYNC)], "Failed", [BLOCKED]),
    "refills only if new pods do better": ([*web(1, 1, 2), sick(), pdb(3, 2, expected=4)], "Unknown", [WAITS]),
    "the first replacement has no node": ([*web(1, 1, 2, **APART), pdb(3, 2)], "Failed", [BLOCKED, WAITING]),
    "the only replacement has no node": ([*web(1, 2, **APART), pdb(2, 1)], "Passed", [WAITING]),
    "refill is up to another scheduler": ([*web(1, 1, schedulerName="gang"), pdb(2, 1)], "Unknown", [WAITS]),
    "another scheduler, and no refill needed": ([*web(1, 2, schedulerName="gang"), pdb(2, 1)], "Passed", []),
    "unready, and the budget is met": ([*web(2, 2), sick(on="node-1"), pdb(2, 2, expected=3)], "Passed", []),
    "unready, and it is not": ([*web(2), sick(on="node-1"), pdb(1, 2, expected=2)], "Failed", [BLOCKED]),
    "unready, and it needs none": ([sick(on="node-1"), pdb(0, 0, expected=1)], "Failed", [BLOCKED]),
    "unready, and always allowed": (
        [sick(on="node-1"), pdb(0, 1, expected=1, unhealthyPodEvictionPolicy="AlwaysAllow")],
        "Passed",
        [],
    ),
    "ready, and only the unready are allowed": (
        [*web(1), pdb(1, 1, unhealthyPodEvictionPolicy="AlwaysAllow")],
        "Failed",
        [BLOCKED],
    ),
    "pending": ([sick(on="node-1", phase="Pending"), pdb(0, 1, expected=1)], "Passed", []),
    "finished": ([sick(on="node-1", phase="Failed"), pdb(0, 1), pdb(0, 1, name="all")], "Passed", []),
    "two that both allow": ([*web(1, 2), pdb(2, 0), pdb(2, 0, name="all", selector={})], "Failed", [BLOCKED]),
    "no selector": ([*web(1), pdb(1, 1, selector=None)], "Passed", []),
}
GUARDED = [eviction_webhook(), guarded_pod("web-a"), guarded_pod("web-b", "node-2")]
KRUISE_BUDGETS = {
    "within the allowance": ([*GUARDED, pub(2, 1)], "Passed", []),
    "needs every pod": ([*GUARDED, pub(2, 2)], "Failed", [BLOCKED]),
    "would refill, but kubectl does not ask again": ([*GUARDED, guarded_pod("web-c"), pub(3, 2)], "Failed", [BLOCKED]),
    "guards only updates": (
        [*GUARDED, pub(2, 2, annotations={"kruise.io/pub-protect-operations": "UPDATE"})],
        "Passed",
        [],
    ),
    "the pod is exempt": (
        [*GUARDED, guarded_pod("web-a", annotations={"pub.kruise.io/no-protect": "true"}), pub(2, 2)],
        "Passed",
        [],
    ),
    "the pod is not ready": ([*GUARDED, guarded_pod("web-a", ready=False), pub(1, 1)], "Passed", []),
    "no webhook enforces it": ([*GUARDED[1:], pub(2, 2)], "Passed", []),
    "the webhook is down": (
        [*web(1), eviction_webhook(**WEBHOOK_SERVICE), service("manager"), sick("manager-a")],
        "Failed",
        ["error webhook-unreachable"],
    ),
    "the webhook is up": (
        [*web(1), eviction_webhook(**WEBHOOK_SERVICE), service("manager"), pod("manager-a", "node-2")],
        "Passed",
        [],
    ),
    "the webhook is down, and optional": (
        [*web(1), eviction_webhook(failurePolicy="Ignore", **WEBHOOK_SERVICE)],
        "Passed",
        [],
    ),
}
HEIR = pod("web-a", mounts=["data"])
VOLUMES = {
    "reuse on": (clone(REUSING), "Passed", []),
    "reuse off": (clone(NOT_REUSING), "Failed", ["error drain-deletes-pvcs"]),
    "reuse off, retained": (clone(NOT_REUSING, policy="Retain"), "Passed", ["warning drain-deletes-pvcs"]),
    "reuse off frees it of the node": (clone(NOT_REUSING, on="node-1"), "Failed", ["error drain-deletes-pvcs"]),
    "reuse off, but the PVC is shared": ([*clone(NOT_REUSING), *stored("data")], "Passed", []),
    "bound to the node": (clone(REUSING, on="node-1"), "Failed", [STRANDED]),
    "owned by the pod": ([HEIR, *stored("data", owners=[HEIR])], "Failed", ["error drain-deletes-pvcs"]),
    "ephemeral": (
        [pod("web-a", volumes=[{"name": "tmp", "ephemeral": {}}]), *stored("web-a-tmp", owners=[HEIR], on="node-1")],
        "Passed",
        ["warning drain-deletes-scratch-data"],
    ),
}
SERVICES = {
    "all its pods are here": ([*web(1, 1), service()], "Failed", [EMPTIED]),
    "one is elsewhere": ([*web(1, 2), service()], "Passed", []),
    "the one elsewhere is not ready": ([*web(1), sick(), service()], "Failed", [EMPTIED]),
    "which it publishes anyway": ([*web(1), sick(), service(publishNotReadyAddresses=True)], "Passed", []),
    "it is empty already": ([sick(on="node-1"), service()], "Passed", []),
    "a budget keeps one": ([*web(1, 1), service(), pdb(2, 1)], "Passed", [WAITS]),
    "a budget keeps none": ([*web(1, 1), service(), pdb(2, 0)], "Failed", [EMPTIED]),
    "a budget keeps other pods": (
        [*web(1), pod("api-a", "node-2"), service(), pdb(2, 1, selector={})],
        "Failed",
        [EMPTIED],
    ),
    "its pods are skipped": ([*web(1, owners=[controller("DaemonSet")]), service()], "Passed", []),
    "no selector": ([*web(1), service(selector=None)], "Passed", []),
}
PORT = {"containers": [{"name": "app", "ports": [{"hostPort": 80}]}]}
SMALL = node("node-2", room={"cpu": "1"})
PLACES = {
    "the other node is cordoned": ([*web(1), node("node-2", unschedulable=True)], "Passed", [WAITING]),
    "it was uncordoned just now": (
        [*web(1), node("node-2", taints=[{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}])],
        "Passed",
        [],
    ),
    "it is lost": ([*web(1), node("node-2", ready=False)], "Passed", [WAITING]),
    "it is tainted": ([*web(1), node("node-2", taints=[{"key": "gpu", "effect": "NoSchedule"}])], "Passed", [WAITING]),
    "it is not selected": (web(1, nodeSelector={HOSTNAME: "node-1"}), "Passed", [WAITING]),
    "a pod there repels it": ([*web(1), pod("api-a", "node-2", **APART)], "Passed", [WAITING]),
    "a third node has no such pod": ([*web(1, 2, **APART), node("node-3")], "Passed", []),
    "the cordoned node counts for the spread": (web(1, 2, topologySpreadConstraints=[SPREAD]), "Passed", [WAITING]),
    "unless taints are honoured": (
        web(1, 2, topologySpreadConstraints=[SPREAD | {"nodeTaintsPolicy": "Honor"}]),
        "Passed",
        [],
    ),
    "the port is taken": (web(1, 2, **PORT), "Passed", [WAITING]),
    "there is just room": ([*web(1, 2, **asking("500m")), SMALL], "Passed", []),
    "there is room for one of two": ([*web(1, 1, 2, **asking("500m")), SMALL], "Passed", [WAITING]),
    "an init container asks for more": (
        [*web(1, initContainers=asking("2")["containers"]), SMALL],
        "Passed",
        [WAITING],
    ),
    "a sidecar adds up": (
        [*web(1, initContainers=asking("600m", restartPolicy="Always")["containers"], **asking("600m")), SMALL],
        "Passed",
        [WAITING],
    ),
    "it tolerates the cordon": (
        web(1, nodeSelector={HOSTNAME: "node-1"}, tolerations=[{"operator": "Exists"}]),
        "Passed",
        ["warning drain-restarts-pods"],
    ),
}
HELD = {"finalizers": ["example.com/hold"]}
PODS = {
    "none": ([], "Passed", []),
    "unmanaged": (web(1, owners=[]), "Failed", ["error drain-deletes-pods"]),
    "unmanaged and finished": (web(1, owners=[], phase="Succeeded"), "Passed", []),
    "static": (web(1, owners=[], metadata={"annotations": {"kubernetes.io/config.mirror": "1"}}), "Passed", []),
    "emptyDir": (web(1, volumes=[{"name": "tmp", "emptyDir": {}}]), "Passed", ["warning drain-deletes-scratch-data"]),
    "a native daemon is not asked for": ([*web(1, owners=[controller("DaemonSet")]), pdb(1, 1)], "Passed", []),
    "an advanced one is": (
        [*web(1, owners=[AGENT]), MANAGER, pdb(1, 1)],
        "Failed",
        [BLOCKED, "warning drain-restarts-pods"],
    ),
    "reconcile is run on demand": (web(1, owners=[REUSING]), "Passed", [WAITING]),
    "kruise-manager is down": ([*web(1, owners=[REUSING]), DOWN], "Failed", [STRANDED]),
    "nobody refills the budget": ([*web(1, 1, owners=[REUSING]), pdb(2, 1)], "Failed", [BLOCKED, WAITING]),
    "reconcile runs": (
        [*web(1, owners=[REUSING]), lease(NOW, namespace="default", name="kubectl-kruise")],
        "Passed",
        [],
    ),
    "the node is lost": ([*web(1), node("node-1", ready=False)], "Failed", ["error node-not-ready"]),
    "a finalizer": (web(1, metadata=HELD), "Passed", ["warning drain-waits"]),
    "a finalizer that nobody removes": (
        web(1, metadata={"deletionTimestamp": format_time(NOW - 900), **HELD}),
        "Failed",
        ["error terminating-finalizer"],
    ),
}
TABLES = {"pdb": BUDGETS, "pub": KRUISE_BUDGETS, "pvc": VOLUMES, "service": SERVICES, "place": PLACES, "pod": PODS}
CASES = {f"{topic}: {name}": case for topic, table in TABLES.items() for name, case in table.items()}


@pytest.mark.parametrize(("objects", "outcome", "findings"), CASES.values(), ids=CASES)
def test_what_a_drain_of_one_node_does(objects, outcome, findings):
    result = forecast(*objects)
    assert (result.outcome.value, told(result)) == (outcome, sorted(findings))


def test_masks_hide_nothing_that_a_forecast_reads():
    for name, (objects, outcome, findings) in CASES.items():
        originals = [node("node-1"), node("node-2"), *objects]
        copies = masked(originals, NEWEST_VERSION, KINDS)
        result = forecast(*(type(each)(copy) for each, copy in zip(originals, copies, strict=True)))
        assert (result.outcome.value, told(result)) == (outcome, sorted(findings)), name


@pytest.mark.parametrize("spec", [asking("much"), {"topologySpreadConstraints": [SPREAD | {"maxSkew": "one"}]}])
def test_a_malformed_pod_is_named(spec):
    with pytest.raises(UserError, match="cannot place pod/web-0 in default"):
        forecast(*web(1, **spec), SMALL)


def test_nodes_count_as_drained_together():
    objects = [*web(1, 2), service(), node("node-3")]
    assert [told(forecast(*objects, nodes=nodes)) for nodes in (["node-1"], ["node-1", "node-2"])] == [[], [EMPTIED]]


def test_a_refusal_names_the_pods_that_use_the_budget_up():
    [finding] = forecast(*web(1, 2), sick(), pdb(2, 2, expected=3)).findings
    assert [*map(repr, finding.objects)] == ["pdb/web", "pod/web-0", "pod/web-x"]
    assert "pod web-x: Running, and not ready" in finding.evidence


def test_a_budget_is_not_enforced_with_its_gate_off():
    manager = Manager(gates={"PodUnavailableBudgetDeleteGate": False}, is_inspected=True)
    assert told(forecast(*GUARDED, pub(2, 2), manager=manager)) == []


@pytest.mark.parametrize(
    ("objects", "unread", "outcome"),
    [
        ([], Pod, "Unknown"),
        ([], Node, "Unknown"),
        (web(1), DisruptionBudget, "Unknown"),
        (web(2), DisruptionBudget, "Passed"),
        (web(1), Service, "Unknown"),
        (web(1, owners=[controller("DaemonSet")]), Service, "Passed"),
        (GUARDED, UnavailableBudget, "Unknown"),
        (web(1), UnavailableBudget, "Passed"),
        (clone(REUSING), PVC, "Unknown"),
        (clone(REUSING), Volume, "Unknown"),
        (clone(REUSING), type(REUSING), "Unknown"),
        (web(1), PVC, "Passed"),
        (clone(REUSING), Lease, "Unknown"),
        (web(1), Lease, "Passed"),
        (clone(NOT_REUSING, policy="Retain"), Volume, "Failed"),
    ],
)
def test_an_unread_kind_is_named_and_fails_only_where_it_could_hide_an_error(objects, unread, outcome):
    result = forecast(*objects, unread=[unread])
    assert (result.outcome.value, [gap.subject for gap in result.gaps]) == (outcome, [unread.resource.full_name])


def test_the_document_has_every_pod_and_the_flags_that_kubectl_needs():
    others = pod("agent-a", owners=[controller("DaemonSet")]), pod("tool", owners=[], volumes=[{"emptyDir": {}}])
    document = preflight_json(forecast(*clone(NOT_REUSING), *others, pdb(1, 1)))
    assert [
        (each["name"], each["eviction"], each["replacement"], each["deletedClaims"]) for each in document["pods"]
    ] == [
        ("agent-a", "skipped", None, []),
        ("tool", "evicted", "none", []),
        ("web-a", "refused", "elsewhere", ["data"]),
    ]
    assert document["drainFlags"] == ["--ignore-daemonsets", "--delete-emptydir-data", "--force"]


def test_a_misspelt_node_is_no_empty_node():
    with pytest.raises(UserError, match='node "node1" not found; the nodes are node-1, node-2'):
        forecast(nodes=["node1"])
