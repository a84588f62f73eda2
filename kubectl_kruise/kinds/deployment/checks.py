"""Why a Deployment's update does not end."""

from collections.abc import Iterator

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.blame import can_follow_from_change
from kubectl_kruise.diagnose.causes.cause import PodCause
from kubectl_kruise.diagnose.causes.classify import crash_loop_since
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import grouped, verb
from kubectl_kruise.diagnose.remedies import is_explained_by_owner
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.owner import Part
from kubectl_kruise.kinds.batchrelease.progress import progress_of
from kubectl_kruise.kinds.deployment.edits import is_under_release
from kubectl_kruise.kinds.deployment.summary import is_late
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.model.pod import Pod


def new_pods_unhealthy(facts: Facts) -> Iterator[Finding]:
    item, snapshot = facts.workload, facts.snapshot
    assert isinstance(item, Deployment)
    progress, new = progress_of(item, snapshot), [pod for pod in item.pods(snapshot, updated=True) if pod.is_active]
    has_old_pods = any(pod.is_active for pod in item.pods(snapshot, updated=False))
    is_serving = any(pod.is_ready and not is_late(facts, pod) for pod in new)
    # An open batch has its own finding. With no update under way, a few bad pods only degrade it.
    if (progress and progress.obstacle) or (not has_old_pods and is_serving):
        return
    late = sorted((pod for pod in new if is_late(facts, pod)), key=lambda pod: pod.name)
    late = [pod for pod in late if not is_explained_by_owner(facts, cause_for(facts, pod))]
    for reason, pods in grouped(late, lambda pod: cause_for(facts, pod).reason).items():
        cause = cause_for(facts, pods[0])
        summary = f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} not become ready"
        evidence = [cause.text, *cause.evidence]
        blame, back = ("", []) if progress else _way_back(facts, item, cause)
        advice, ways = f"{ADVICE[reason]} {blame}".strip(), [*commands_for(cause), *back]
        yield Finding("new-pods-unhealthy", Severity.ERROR, summary, pods, advice, evidence, ways)


def _way_back(facts: Facts, item: Deployment, cause: PodCause) -> tuple[str, list[Command]]:
    """Both are empty where nothing points at the template, or where an undo would not reach the pods."""
    if item.is_paused or is_under_release(item.raw) or not (good := _last_good(facts, item, cause)):
        return "", []
    if owner := facts.owner_of(Part.TEMPLATE):
        return f"It began with this revision. {owner.advice}", [*owner.commands]
    line = commands.kruise(item, "rollout undo", f"--to-revision={good.number}")
    undo = Command(f"Go back to revision {good.number}, whose pods are ready", line, restarts="the new pods")
    return "It began with this revision. Fix or revert the template.", [undo]


def _last_good(facts: Facts, item: Deployment, cause: PodCause) -> ReplicaSet | None:
    """The newest one with a pod that runs well, if the evidence sets the present template apart from it."""
    snapshot = facts.snapshot

    def is_well(pod: Pod) -> bool:
        return pod.is_active and pod.is_ready and not crash_loop_since(pod, snapshot, facts.cluster.context.now)

    # Larger requests or stricter rules leave room for the first few pods.
    if cause.pod.node_name and any(map(is_well, item.pods(snapshot, updated=True))):
        return None
    down = (pod for pod in item.pods(snapshot, updated=False) if pod.is_active and not is_well(pod))
    if any(cause_for(facts, pod).reason is cause.reason for pod in down):
        return None
    earlier = (each for each in item.replica_sets(snapshot, updated=False) if each.number)
    proven = (each for each in earlier if any(map(is_well, snapshot.controlled_by(Pod, each))))
    good = max(proven, key=lambda each: each.number, default=None)
    return good if good and can_follow_from_change(cause, good.template, item.template) else None
