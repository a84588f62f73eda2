"""States that kruise-manager does not get out of by itself, and pods that are not what their label says."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.checks.control import idle_since
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.leaders import is_led_by_upstream
from kubectl_kruise.diagnose.losses import loss_with
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.images import ImageReference
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.upkeep import corruption


def known_defect(facts: WorkloadFacts, pods: Sequence[Pod], state: str, defect: str, advice: str) -> Iterator[Finding]:
    """For pods in this `state`, if kruise-manager leads and has long left the work undone that we would do."""
    if pods and is_led_by_upstream(facts) and (since := idle_since(facts)) is not None:
        yield Finding(
            "controller-defect",
            Severity.ERROR,
            f"{name_all('pod', pods)}: {state}, and kruise-manager has not acted {facts.cluster.lasting(since)}",
            pods,
            f"{advice} Restarting kruise-manager does not help.",
            [f"inferred: {defect}"],
            [commands.describe(pods[0]), _delete(facts, pods[0])],
        )


def corrupt_record(facts: WorkloadFacts) -> Iterator[Finding]:
    yield from known_defect(
        facts,
        [pod for pod in facts.replica_status.pods if corruption(pod)],
        "its in-place update annotation cannot be read",
        "kruise-manager gives up its pass at such a pod, and never reaches the others",
        "Replace that pod.",
    )


def stranded_by_partition(facts: WorkloadFacts) -> Iterator[Finding]:
    holds = facts.waits(Cause.PARTITION)
    pods = [
        pod
        for pod in facts.old
        if holds
        and pod.state == LifecycleState.PREPARING_UPDATE
        and facts.cluster.is_overdue(pod.state_since or pod.created_at)
    ]
    if pods:
        yield Finding(
            "pod-stranded",
            Severity.ERROR,
            f"{name_all('pod', pods)} {verb(pods, 'is', 'are')} out of service in PreparingUpdate, "
            "for an update that the partition no longer allows",
            pods,
            "kruise-manager never takes such a pod back. It goes on when the rollout does; until then, replace it.",
            [holds[0].reason],
            [commands.describe(pods[0]), _delete(facts, pods[0])],
        )


def image_differs(facts: WorkloadFacts) -> Iterator[Finding]:
    update = facts.history.update
    wanted, earlier = _images(update), {pair for each in facts.history.revisions for pair in _images(each).items()}

    def difference(pod: Pod) -> str:
        for container in pod.containers:
            name, image = container.get("name", ""), container.get("image", "")
            if image != wanted.get(name, image) and ((name, image) in earlier or _is_other(image, wanted[name])):
                return f"container {name} has image {image}, and the revision has {wanted[name]}"
        return ""

    updated = (pod for pod in facts.replica_status.pods if pod.name in facts.replica_status.updated)
    if pods := [pod for pod in updated if difference(pod) and not _is_changing(pod)]:
        yield Finding(
            "pod-image-differs",
            Severity.WARNING,
            f"{name_all('pod', pods)} {verb(pods, 'is', 'are')} counted as updated to {update.name}, "
            f"but {verb(pods, 'has', 'have')} another image",
            pods,
            "The controller goes by the revision label, and will not correct this. Replace the pod, unless the "
            "image was set on purpose.",
            by_reason("pod", pods, difference),
            [commands.describe(pods[0]), _delete(facts, pods[0])],
        )


def _is_changing(pod: Pod) -> bool:
    """The label changes first, and the images after a grace period or batch by batch."""
    if corruption(pod):
        return True
    return bool(pod.in_place.grace or (pod.in_place.state and pod.in_place.state.remaining.names))


def _is_other(image: str, wanted: str) -> bool:
    """A webhook may send a pod to a mirror, or pin its tag to a digest. Neither makes it another image."""
    has, wants = ImageReference.parse(image), ImageReference.parse(wanted)
    if has.digest and wants.digest:
        return has.digest != wants.digest
    is_renamed = not has.path.endswith(wants.path.rpartition("/")[2])
    return is_renamed or bool(has.tag and wants.tag and has.tag != wants.tag)


def _images(revision: Revision) -> dict[str, str]:
    containers = ((revision.template or {}).get("spec") or {}).get("containers") or ()
    return {each.get("name", ""): each.get("image", "") for each in containers}


def _delete(facts: WorkloadFacts, pod: Pod) -> Command:
    return Command("Delete the pod", commands.on([pod], "delete"), loss_with(facts, [pod]))
