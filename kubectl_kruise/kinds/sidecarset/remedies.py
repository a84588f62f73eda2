"""The ways to get a working sidecar into a pod."""

from collections.abc import Sequence

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kinds.sidecarset.progress import Progress, placed
from kubectl_kruise.model.injection import working_container
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.plan import Plan

Remedy = tuple[str, list[Command]]

_SOON = 900
_NOT_THE_CHANGE = (Reason.PULLING, Reason.STOPPING, Reason.REGISTRY_UNAVAILABLE)


def replacing(pods: Sequence[Pod]) -> Remedy:
    """Only a pod that has a controller comes back, and only one without PVCs is sure to take no data along."""
    advice = ""
    if any(pod.pvc_names for pod in pods):
        advice = " Take care with pods that have PVCs: a CloneSet deletes them with the pod."
    if not all(pod.controller_uid for pod in pods):
        advice += " A pod without a controller does not come back by itself."
    safe = [pod for pod in pods if pod.controller_uid and not pod.pvc_names]
    if not safe:
        return advice, [commands.describe(pods[0], "See the pod's owner and volumes")]
    pod = min(safe, key=lambda each: each.is_ready)
    purpose = "Replace the pod" if len(pods) == 1 else "Replace one pod, and wait for the new one before the next"
    return advice, [Command(purpose, commands.on([pod], "delete"), f"pod {placed(pod)}, which has no PVC")]


def resume(progress: Progress) -> Command:
    line = commands.kruise(progress.item, "rollout resume")
    return Command("Let the update go on", line, restarts="the sidecar in each pod that is not updated")


def way_out(progress: Progress, cause: PodCause, pods: Sequence[Pod]) -> Remedy:
    """For pods that one sidecar fails in, all of them updated or none."""
    item = progress.item
    sidecar = item.sidecar_named(cause.container)
    if sidecar in item.old_inits_in(cause.pod):
        advice, ways = replacing(pods)
        return (
            f"It has another image by now, but an init container changes only when its pod is replaced.{advice}",
            ways,
        )
    if cause.pod in progress.old:
        return _not_updated(progress, pods)
    wanted = next((each.get("image") for each in item.containers if each["name"] == sidecar), None)
    if sidecar in item.empty_images and item.images_in(cause.pod).get(sidecar) != wanted:
        pod, change = cause.pod, f"{working_container(cause.pod, sidecar)}={wanted}"
        line = commands.kubectl(pod.namespace, "set", "image", f"pod/{pod.name}", change)
        said = "A failed hot upgrade was taken back, but kruise-manager leaves the failed image in such a pod."
        way = Command("Fix one pod", line, restarts="the failed container")
        return f"{said} Set the image in each pod, and the hot upgrade ends as usual.", [way]
    ways = []
    if progress.waiting and not item.standstill:
        ways.append(Command("Keep it from more pods", commands.kruise(item, "rollout pause")))
    if not _began_with_change(progress, cause):
        return "", ways
    advice = "It began with its last change."
    if ways or item.update_strategy.get("paused"):
        advice += " While it is paused, a fix reaches no running pod: resume it afterwards."
    if sidecar in item.empty_images:
        advice += " After an undo, the pods where this hot upgrade failed need one more step: run status again."
    return advice, [*ways, *_undo(progress, cause.pod)]


def _not_updated(progress: Progress, pods: Sequence[Pod]) -> Remedy:
    item = progress.item
    said = "These pods do not have its newest version"
    if any(pod in progress.failing for pod in progress.updated):
        return f"{said}, but that fails too.", []
    if not item.can_update(pods[0]) or item.update_strategy.get("type") == "NotUpdate":
        advice, ways = replacing(pods)
        return f"{said}, and get it only when they are replaced.{advice}", ways
    if item.standstill:
        return f"{said}, because {item.standstill}.", [resume(progress)]
    if not item.update_selector.matches(pods[0].labels):
        field, value = "selector", None
    elif not set(pods) <= set(progress.due):
        field, value = "partition", 0
    else:
        return f"{said} yet.", []
    line = commands.set_field(item, f"spec.updateStrategy.{field}", value)
    way = Command(f"Remove the {field}", line, restarts="the sidecar in each pod that is not updated")
    return f"{said}, because updateStrategy.{field} holds them back.", [way]


def _began_with_change(progress: Progress, cause: PodCause) -> bool:
    item, pod = progress.item, cause.pod
    has_earlier = len(progress.revisions) > 1 if progress.revisions else item.generation > 1
    if not has_earlier or cause.reason in _NOT_THE_CHANGE:
        return False
    since, changed_at = progress.down_since(pod), progress.changed_at(pod)
    spec_changed_at = Facts(progress.cluster, Plan(item)).spec_changed_at
    if changed_at > (pod.created_at or 0) + 1:
        return since - changed_at < _SOON
    well, old = set(progress.injected).difference(progress.causes), {*progress.old, *progress.with_old_inits}
    return well <= old and (bool(well) or since - spec_changed_at < _SOON)


def _undo(progress: Progress, failing: Pod) -> list[Command]:
    """Each names what it goes back to, so that running it twice does not bring the fault back."""
    item, restarts = progress.item, "the sidecar in the updated pods"
    well = [pod for pod in (*progress.old, *progress.with_old_inits) if pod not in progress.causes]
    broken = {progress.revision_in(pod) for pod in (failing, *progress.failing)}
    latest = item.status.get("latestRevision")
    proven = {progress.revision_in(pod) for pod in well}
    # A revision that was made after the present one has been taken back, probably because it failed.
    made_at = next((each.created_at or 0 for each in progress.revisions if each.name == latest), progress.now)
    trusted = (each for each in progress.revisions if each in proven or (each.created_at or 0) <= made_at)
    earlier = [each for each in trusted if each not in broken and each.name != latest]
    if earlier:
        best = max(earlier, key=lambda each: (each in proven, each.number))
        proof = "whose pods are ready" if best in proven else "though no pod is left to show that it ran well"
        line = commands.kruise(item, "rollout undo", f"--to-revision={best.number}")
        undo = Command(f"Go back to revision {best.number}, {proof}", line, restarts=restarts)
        return [Command("See what changed", commands.kruise(item, "history diff")), undo]
    if model := next((pod for pod in well if pod in progress.old and item.can_update(pod)), None):
        pairs = (f"{name}={image}" for name, image in item.images_in(model).items())
        line = commands.kruise(item, "set image", *pairs)
        return [Command("Undo the change: go back to the image of the ready pods", line, restarts=restarts)]
    return [Command("Find the revision for 'rollout undo --to-revision'", commands.kruise(item, "history"))]
