"""What a Rollout makes of a change to its workload, and what a change to the Rollout may do."""

from dataclasses import replace

from kubectl_kruise.common.patches import patched
from kubectl_kruise.common.text import counted
from kubectl_kruise.common.times import format_duration
from kubectl_kruise.kind_api.unknown import ANY_HARM, RECREATE, Unknown
from kubectl_kruise.kinds.batchrelease.forecast import more_pods_updated
from kubectl_kruise.kinds.batchrelease.references import Reference
from kubectl_kruise.kinds.rollout.view import KruiseRollout, releasing_rollout, rollout_of, size_of
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast.change import Alternative, Change
from kubectl_kruise.simulate.forecast.forecaster import Forecaster, Proposal, not_modelled

_ID_ANNOTATION = "rollouts.kruise.io/rollout-id"
# kruise-rollout sets it on each workload that a Rollout names.
_TYPE_LABEL = "rollouts.kruise.io/workload-type"


class RolloutForecaster(Forecaster):
    consults = (KruiseRollout,)

    def influence(self, change: Change, snapshot: Snapshot) -> Change:
        """The whole release is played, since no later manifest asks for its steps."""
        live, edited = change.live, change.edited
        if live is None or not (change.has_new_template(edited) or _releases_held_pods(live, edited)):
            return change
        rollout = rollout_of(live, snapshot)
        if rollout is None and KruiseRollout in snapshot.unknown and _TYPE_LABEL in live.labels:
            return _finished(change).assuming("a Rollout, which could not be read, releases it to the last pod")
        if rollout is None or not rollout.is_enabled or not rollout.steps:
            return _with_coming_rollout(change)
        if not (rollout.is_releasing or releasing_rollout(edited)) and (why := _why_missed(rollout, live, edited)):
            return replace(change, warnings=(*change.warnings, f"it goes out without the steps of {rollout}: {why}"))
        change = _finished(change).assuming(_outlook(rollout, edited))
        if rollout.is_releasing:
            how = "is refused" if rollout.style == "blueGreen" else "starts again at step 1"
            change = change.assuming(f"a release is under way: the stable template cancels it, and any other {how}")
        if rollout.style == "blueGreen" and edited.update_policy is not UpdatePolicy.RECREATE:
            reason = f"{rollout} is blue-green, so it may replace pods that could be updated in place"
            remedy = "check the change yourself, and then pass --allow-unknown"
            change = change.doubting(Unknown(reason, remedy, ANY_HARM if edited.risks_pvcs else RECREATE))
        return change

    def holder_of(self, workload: Workload) -> tuple[str, Change] | None:
        """Its finalizer lifts the partition. That of a BatchRelease with batches still closed does not."""
        name = releasing_rollout(workload)
        return (name, _finished(Change(workload, workload))) if name else None

    def if_changed(self, proposal: Proposal) -> Unknown:
        if proposal.live is None:
            return not_modelled(proposal.subject, ", but it is new, and so touches no pod of today")
        if proposal.live.status.get("phase") == "Healthy":
            return not_modelled(proposal.subject, ", but it has no release under way")
        return more_pods_updated(proposal) or super().if_changed(proposal)


def _finished(change: Change) -> Change:
    def lifted(workload: Workload) -> Workload:
        return type(workload)(patched(workload.raw, workload.rolling_patch(partition=None, paused=None)))

    alternatives = tuple(replace(each, edited=lifted(each.edited)) for each in change.alternatives)
    return replace(change, edited=lifted(change.edited), alternatives=alternatives)


def _releases_held_pods(live: Workload, edited: Workload) -> bool:
    """A new rollout-id starts a release even if the template stays the same."""
    is_new = edited.annotations.get(_ID_ANNOTATION, "") not in ("", live.annotations.get(_ID_ANNOTATION))
    return is_new and live.status.get("replicas") != live.status.get("updatedReplicas")


def _with_coming_rollout(change: Change) -> Change:
    """Whether a Rollout that the same input creates or enables is in time depends on the order of applying."""
    resource = KruiseRollout.resource
    coming = (
        KruiseRollout(raw)
        for raw in change.beside
        if Identity.in_manifest(raw, "").is_of(resource) and isinstance(raw.get("spec"), dict)
    )
    if not any(each.target == Reference.to(change.edited) and not each.spec.get("disabled") for each in coming):
        return change
    condition, finished = "the Rollout in the input releases it to the last pod", _finished(change)
    released = [Alternative(finished.edited, f"if {condition}", "apply the Rollout first, and run plan again")]
    released += [replace(each, condition=f"{each.condition} and {condition}") for each in finished.alternatives]
    return replace(change, alternatives=(*change.alternatives, *released))


def _why_missed(rollout: KruiseRollout, live: Workload, edited: Workload) -> str:
    """Why the webhook of Kruise Rollouts lets this change pass. Empty if it holds it."""
    if edited.annotations.get(_ID_ANNOTATION, "") == live.annotations.get(_ID_ANNOTATION) != "":
        return "its rollout-id annotation is set, and stays the same"
    if rollout.strategy.get("trafficRoutings") and live.status.get("replicas") != live.status.get("updatedReplicas"):
        return "it routes traffic, and the pods are not all at one revision"
    return ""


def _outlook(rollout: KruiseRollout, workload: Workload) -> str:
    steps = rollout.steps
    whole = (
        f"{rollout} runs to the end of its {counted(len(steps), 'step')} ({', '.join(str(size_of(x)) for x in steps)})"
    )
    if rollout.is_paused_by_hand:
        return f"{whole}; it is paused by hand, so its first stop is before step 1"
    number = next(filter(rollout.stops_after, range(1, len(steps) + 1)), None)
    if number is None:
        return f"{whole}; it makes no stop"
    total = workload.fields.count("replicas") or int(workload.status.get("desiredNumberScheduled") or 0)
    updated = min(IntOrPercent.read(size_of(steps[number - 1]), f"{rollout}: step {number}").rounded_up(total), total)
    seconds = rollout.pause_after(number)
    wait = "approval" if seconds is None else format_duration(seconds)
    return f"{whole}; its first stop is after step {number}, with {updated} of {total} pods updated, to wait for {wait}"
