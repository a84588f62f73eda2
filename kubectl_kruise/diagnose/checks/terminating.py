"""Pods that should be gone by now."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.diagnosis import describe_node, is_on_lost_node
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.losses import loss_with
from kubectl_kruise.diagnose.phrases import few, grouped, last_warning, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.plan import Cause

_OUT_OF_SERVICE = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"


def overdue(facts: Facts) -> list[Pod]:
    """The longest overdue first."""
    pods = (pod for pod in facts.owned if pod.is_deleting and facts.cluster.is_overdue(pod.deleted_at))
    return sorted(pods, key=lambda pod: pod.deleted_at or 0)


def unexplained(facts: Facts) -> list[Pod]:
    """Overdue pods of which nothing can be said, since their nodes could not be read."""
    return [pod for pod in overdue(facts) if not (pod.finalizers or facts.cluster.knows(Node) or _node(facts, pod))]


def node_lost(facts: Facts) -> Iterator[Finding]:
    pods = [pod for pod in overdue(facts) if is_on_lost_node(pod, facts.cluster)]
    if not pods:
        return
    by_node = grouped(pods, lambda pod: pod.node_name)
    first = pods[0].node_name
    if node := _node(facts, pods[0]):
        taint = commands.kubectl("", "taint", "node", first, _OUT_OF_SERVICE)
        lost = f"every pod on {first}, including {loss_with(facts, by_node[first])}"
        ways = [
            commands.describe(node, "See what became of the node"),
            Command("Only once the machine is powered off: free its pods and volumes", taint, lost),
        ]
    else:
        ways = [_force(facts, by_node[first], "Only once the machine is powered off: force the deletion")]
    yield Finding(
        "terminating-node-lost",
        Severity.ERROR,
        f"{_headline(facts, pods)} on lost {verb([*by_node], 'node', 'nodes')} {some_of([*by_node])}",
        [*pods, *filter(None, (_node(facts, group[0]) for group in by_node.values())), *facts.pvcs_of(pods)],
        "Recover the node, or confirm that it is powered off and then take it out of service. "
        "Forcing the deletion while it may still run can leave two writers on one volume.",
        [*few([describe_node(facts, name) for name in by_node]), *_consequences(facts, pods)],
        ways,
    )


def finalizer(facts: Facts) -> Iterator[Finding]:
    pods = [pod for pod in overdue(facts) if pod.finalizers]
    if not pods:
        return
    holders = {name: pod for pod in reversed(pods) for name in pod.finalizers}
    first = pods[0]
    yield Finding(
        "terminating-finalizer",
        Severity.ERROR,
        f"{_headline(facts, pods)}, held by {verb([*holders], 'finalizer', 'finalizers')} {some_of([*holders])}",
        [*pods, *facts.pvcs_of(pods)],
        "Repair the controller that owns the finalizer, or do its cleanup yourself and then remove that one "
        "finalizer. A forced delete does not help.",
        [
            *few([text for name, pod in holders.items() if (text := _origin(facts, pod, name))]),
            *_consequences(facts, pods),
        ],
        # Last first, so that removing one does not move the others.
        [
            Command(
                f"Remove {name}, skipping its cleanup",
                commands.remove_finalizer(first, name),
                loss_with(facts, [first]),
            )
            for name in reversed(first.finalizers[:3])
        ],
    )


def on_node(facts: Facts) -> Iterator[Finding]:
    pods = [pod for pod in overdue(facts) if not pod.finalizers and (node := _node(facts, pod)) and node.is_ready]
    if not pods:
        return
    nodes = [*grouped(pods, lambda pod: pod.node_name)]
    running = [name for name, each in pods[0].container_statuses.items() if "running" in (each.get("state") or ())]
    guess = f"container {some_of(running)} has not stopped" if running else "a volume or the network is not torn down"
    yield Finding(
        "terminating-on-node",
        Severity.ERROR,
        f"{_headline(facts, pods)} on ready {verb(nodes, 'node', 'nodes')} {some_of(nodes)}, with no finalizer",
        [*pods, *facts.pvcs_of(pods)],
        "Inspect the kubelet and the container runtime there. Force the deletion only once the processes have stopped.",
        [last_warning(pods, facts.snapshot) or f"inferred: {guess}", *_consequences(facts, pods)],
        [
            commands.describe(pods[0]),
            _force(facts, pods[:1], "Only once its processes have stopped: force the deletion"),
        ],
    )


def _node(facts: Facts, pod: Pod) -> Node | None:
    return facts.snapshot.get(Node, "", pod.node_name)


def _headline(facts: Facts, pods: list[Pod]) -> str:
    lasting = facts.cluster.lasting(pods[0].deleted_at)
    return f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} been Terminating {lasting}"


def _force(facts: Facts, pods: list[Pod], purpose: str) -> Command:
    return Command(purpose, commands.on(pods, "delete", "--force", "--grace-period=0"), loss_with(facts, pods))


def _origin(facts: Facts, pod: Pod, name: str) -> str:
    origins = []
    for entry in pod.metadata.get("managedFields") or ():
        match entry:
            case {"manager": manager, "fieldsV1": {"f:metadata": {"f:finalizers": dict(own)}}} if f'v:"{name}"' in own:
                origins.append(f"was set by {manager}")
    if isinstance(facts, WorkloadFacts):
        lifecycle = facts.workload.lifecycle
        hooks = (lifecycle.pre_delete, lifecycle.in_place_update, lifecycle.pre_normal)
        skipped = ": a direct delete skips the PreparingDelete step that its owner may wait for"
        listed = [f"belongs to spec.lifecycle.{hook.name}{skipped}" for hook in hooks if name in hook.finalizers]
        origins += listed[:1] or ["is not one of spec.lifecycle's hooks"]
    return f"{name} {' and '.join(origins)}" if origins else ""


def _consequences(facts: Facts, pods: list[Pod]) -> Iterator[str]:
    if names := [name for pod in pods for name in pod.pvc_names]:
        yield f"ties up {verb(names, 'PVC', 'PVCs')} {some_of(names)}"
    held = {item for wait in facts.waits(Cause.NAME_HELD) for item in wait.objects}.intersection(pods)
    if held:
        yield f"blocks {counted(len(held), 'replica')}: a replacement needs the same name"
    elif isinstance(facts, WorkloadFacts) and facts.waits(Cause.NODE_HELD) and not facts.replica_status.max_surge:
        yield "a node gets no new pod until its old one is gone"
    elif any(wait.cause is Cause.ORDINAL and not set(pods).isdisjoint(wait.objects) for wait in facts.plan.waits):
        yield "blocks the pods that come after it"
