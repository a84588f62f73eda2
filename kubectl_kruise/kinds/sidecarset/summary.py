"""How a SidecarSet is doing. Its pods may be in any namespace, so the counts are those of its status."""

from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose.causes.classify import cause_of
from kubectl_kruise.diagnose.facts import Facts, last_step_at
from kubectl_kruise.kind_api.summary import Child, Counts, Mood, State, Summary, Verdict
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.pod import Pod


def summarize(facts: Facts) -> Summary:
    item = facts.workload
    assert isinstance(item, SidecarSet)
    pods = item.pods(facts.snapshot)
    children = [_child(facts, pod) for pod in pods]
    if "matchedPods" not in item.status:
        return Summary(Verdict.UNKNOWN, "kruise-manager has not counted its pods", children=children)
    matched, ready, updated = (item.status.get(key) or 0 for key in ("matchedPods", "readyPods", "updatedPods"))
    # The status lags behind the pods, forever if the manager is down.
    unready = [pod for pod in pods if not pod.is_ready]
    matched = max(matched, len(pods))
    counts = Counts(matched, min(ready, matched - len(unready)), updated)
    reason = (
        f"{counts.available} of {counted(matched, 'pod')} ready, {updated} updated" if matched else "it is in no pod"
    )
    verdict, why = _verdict(facts, item, counts, unready)
    unread = facts.snapshot.unknown.get(Pod) or facts.snapshot.unknown_elsewhere.get(Pod)
    notices = [f"not all of its pods could be read: {unread}"] if unread else []
    return Summary(verdict, f"{reason}; {why}" if why else reason, counts, notices=notices, children=children)


def _verdict(facts: Facts, item: SidecarSet, counts: Counts, unready: list[Pod]) -> tuple[Verdict, str]:
    recent = [pod for pod in unready if not facts.cluster.is_overdue(_down_since(pod))]
    if counts.desired - counts.available > len(recent):
        return Verdict.DEGRADED, ""
    if not item.is_observed:
        is_late = facts.cluster.is_overdue(facts.spec_changed_at)
        return Verdict.DEGRADED if is_late else Verdict.PROGRESSING, "kruise-manager has not acted on its latest spec"
    if recent:
        return Verdict.PROGRESSING, ""
    if counts.updated >= counts.desired:
        return Verdict.HEALTHY, ""
    if hold := item.hold(counts.desired, counts.updated):
        return Verdict.HELD, hold
    if any(item.cannot_update(pod) for pod in item.pods(facts.snapshot)):
        return Verdict.HELD, "only an image can change in place, so pods get this change when they are recreated"
    if item.update_strategy.get("selector"):
        return Verdict.UNKNOWN, "updateStrategy.selector may hold the rest"
    return Verdict.PROGRESSING, ""


def _down_since(pod: Pod) -> float:
    return max(last_step_at(pod), pod.condition_since("Ready") or 0)


def _child(facts: Facts, pod: Pod) -> Child:
    name = f"pod {pod.namespace}/{pod.name}"
    if pod.is_ready:
        return Child(name, State("Ready", Mood.GOOD))
    mood = Mood.BAD if facts.cluster.is_overdue(_down_since(pod)) else Mood.BUSY
    return Child(name, State("NotReady", mood), cause_of(pod, facts.snapshot, facts.cluster.context.now).text)
