"""Pods that do not become available, and replicas whose name is taken."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.cause import Reason
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.diagnosis import Trouble, cause_for, failing_with_none_available, overdue_with
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import loss_with
from kubectl_kruise.diagnose.phrases import by_reason, grouped, verb
from kubectl_kruise.diagnose.pod_state import unset_gates
from kubectl_kruise.diagnose.remedies import is_explained_by_owner, way_back
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.upstream import KRUISE_MANAGER
from kubectl_kruise.planner.in_place.completion import (
    RESIZE_PENDING,
    containers_on_old_image,
    unconfirmed_resources,
    unsettled,
)
from kubectl_kruise.planner.plan import Cause


def new_pods_unhealthy(facts: WorkloadFacts) -> Iterator[Finding]:
    status = facts.replica_status
    overdue = overdue_with(facts, Trouble.UNHEALTHY)
    failing = overdue | failing_with_none_available(facts)
    found = {pod: since for pod, since in failing.items() if pod.name in status.updated}
    causes = {pod: cause_for(facts, pod) for pod in found}
    stops_rollout = bool(facts.old) or len(found) >= status.max_unavailable
    unexplained = [pod for pod in found if not is_explained_by_owner(facts, causes[pod])]
    for reason, pods in grouped(unexplained, lambda pod: causes[pod].reason).items():
        # Only one of the pods has had its log read.
        shown = max((causes[pod] for pod in pods), key=lambda cause: len(cause.evidence))
        advice, ways_back = way_back(facts, shown, min(found[pod] for pod in pods))
        is_error = stops_rollout and not overdue.keys().isdisjoint(pods)
        predicate = "not stayed ready" if any(pod.is_ready for pod in pods) else "not been ready"
        yield Finding(
            "new-pods-unhealthy",
            # The kubelet ends a slow stop by itself, when the grace period is over.
            Severity.ERROR if is_error and reason is not Reason.STOPPING else Severity.WARNING,
            f"{_subject(facts, {pod: found[pod] for pod in pods}, predicate)}, at revision {facts.history.update.name}",
            pods,
            f"{ADVICE[reason]} {advice}".strip(),
            [
                *by_reason("pod", pods, lambda pod: causes[pod].text),
                *shown.evidence,
                *(wait.text for wait in facts.waits(Cause.UPDATE_BUDGET)),
            ],
            [*commands_for(shown), *ways_back],
        )


def image_unchanged(facts: WorkloadFacts) -> Iterator[Finding]:
    def reason(pod: Pod) -> str:
        names = containers_on_old_image(pod, pod.in_place.state) if pod.in_place.state else []
        wanted = next((each.get("image") for each in pod.containers if each.get("name") in names[:1]), "")
        status = pod.container_statuses.get(names[0], {}) if names else {}
        return f"container {some_of(names)} should run {wanted}, and still reports {status.get('image')}"

    if found := overdue_with(facts, Trouble.IMAGE_UNCHANGED):
        yield Finding(
            "inplace-image-unchanged",
            Severity.ERROR,
            _subject(facts, found, "been updating in place") + ", and the node has not started the new image",
            found,
            "The node may still be stopping the old container, or pulling. If the container has restarted, both "
            "tags name one digest, and kruise-manager needs kruise-daemon to see that. Otherwise replace the pod.",
            by_reason("pod", [*found], reason),
            [commands.describe(next(iter(found))), *_daemon_or_replace(facts, next(iter(found)))],
        )


def in_place_unconfirmed(facts: WorkloadFacts) -> Iterator[Finding]:
    def outstanding(pod: Pod) -> str:
        return unsettled(pod, pod.in_place.state, facts.cluster.context.manager) if pod.in_place.state else ""

    def reason(pod: Pod) -> str:
        if outstanding(pod) != RESIZE_PENDING:
            return outstanding(pod)
        gaps = [f"{name} of container {container}" for container, name in unconfirmed_resources(pod)]
        said = (pod.conditions.get(each, {}).get("message") for each in ("PodResizePending", "PodResizeInProgress"))
        return ": ".join(filter(None, (RESIZE_PENDING, some_of(gaps), *said)))

    found = overdue_with(facts, Trouble.UNCONFIRMED)
    for is_resize, pods in grouped(found, lambda pod: outstanding(pod) == RESIZE_PENDING).items():
        advice, ways = "Restore kruise-daemon on the node, or replace the pod.", _daemon_or_replace(facts, pods[0])
        if is_resize:
            ways[0] = commands.describe(pods[0])
            advice = "Free room on the node for the resize, or ask for less; otherwise replace the pod."
            if not {"cpu", "memory"} & {name for _, name in unconfirmed_resources(pods[0])}:
                advice = "The resize is done, but the controller waits for a resource that the node does not report. "
                advice += "Replace the pod, and update such pods by recreating them."
        yield Finding(
            "inplace-unconfirmed",
            Severity.ERROR,
            _subject(facts, {pod: found[pod] for pod in pods}, "been updating in place")
            + ", with no confirmation from the node",
            pods,
            advice,
            by_reason("pod", pods, reason),
            ways,
        )


def gate_unset(facts: WorkloadFacts) -> Iterator[Finding]:
    if found := overdue_with(facts, Trouble.GATE_UNSET):
        yield Finding(
            "readiness-gate-unset",
            Severity.ERROR,
            _subject(facts, found, "had ready containers") + ", but no traffic",
            found,
            "Only the controller sets these gates: get it running. A version that skips them while paused or "
            "OnDelete needs an upgrade.",
            by_reason("pod", [*found], lambda pod: f"readiness gate {some_of(unset_gates(pod))} has no condition"),
            [Command("See what a controller would do now", commands.kruise(facts.workload, "reconcile", "--dry-run"))],
        )


def name_held(facts: WorkloadFacts) -> Iterator[Finding]:
    holders = (item for wait in facts.waits(Cause.NAME_HELD) for item in wait.objects if isinstance(item, Pod))
    pods = [pod for pod in holders if not pod.is_deleting or facts.cluster.is_overdue(pod.deleted_at)]
    if not pods:
        return
    pvcs, ways = facts.pvcs_of(pods), []
    if idle := [pod for pod in pods if not pod.is_deleting]:
        ways.append(Command("Free the name", commands.on(idle, "delete"), loss_with(facts, idle)))
    advice = "Clear that pod safely, and its replacement starts with the same PVCs."
    if switch := facts.workload.reuse_off_switch:
        advice += " Turning PVC reuse off starts one at once, with empty volumes."
        unmounted = [pvc for pvc in facts.pvcs if not any(pod.is_active for pod in facts.snapshot.pods_mounting(pvc))]
        lost = f"the data in {name_all('PVC', unmounted or pvcs)}, and later that of any deleted or evicted pod"
        ways.append(Command("Turn PVC reuse off", commands.set_field(facts.workload, *switch), lost))
    yield Finding(
        "pod-name-held",
        Severity.ERROR,
        f"{counted(len(pods), 'replica')} cannot be created while {name_all('pod', pods)} "
        f"{verb(pods, 'holds its name', 'hold their names')}",
        [*pods, *pvcs],
        advice,
        [
            f"the replacement must reuse {name_all('PVC', pvcs)}" if pvcs else "",
            *by_reason("pod", pods, _lingering),
        ],
        ways or [commands.describe(pods[0], "See what holds it")],
    )


def _lingering(pod: Pod) -> str:
    if pod.is_deleting:
        return "the holder is Terminating"
    return f"the holder has phase {pod.phase}" if pod.is_finished else "the holder no longer belongs to the workload"


def _subject(facts: WorkloadFacts, found: dict[Pod, float], predicate: str) -> str:
    pods = [*found]
    return (
        f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} {predicate} {facts.cluster.lasting(min(found.values()))}"
    )


def _daemon_or_replace(facts: WorkloadFacts, pod: Pod) -> list[Command]:
    on_node = f"--field-selector=spec.nodeName={pod.node_name}"
    return [
        Command("Check kruise-daemon on its node", commands.kubectl(KRUISE_MANAGER.namespace, "get", "pods", on_node)),
        Command("Replace the pod", commands.on([pod], "delete"), loss_with(facts, [pod])),
    ]
