"""How a Deployment is doing, by its status and its pods."""

from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose.causes.classify import crash_loop_since
from kubectl_kruise.diagnose.diagnosis import FAILURES, cause_for
from kubectl_kruise.diagnose.facts import Facts, last_step_at
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.kind_api.summary import Child, Counts, Mood, State, Summary, Verdict
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.model.pod import Pod

# A blue-green release keeps every pod from counting as available, for as long as it lasts.
_BLUE_GREEN_ANNOTATION = "rollouts.kruise.io/original-deployment-strategy"


def summarize(facts: Facts) -> Summary:
    item = facts.workload
    assert isinstance(item, Deployment)
    if not item.status:
        return Summary(Verdict.UNKNOWN, "it has no status")
    pods = sorted((pod for pod in item.pods(facts.snapshot) if pod.is_active), key=lambda pod: pod.name)
    is_blue_green = _BLUE_GREEN_ANNOTATION in item.annotations
    keys = "readyReplicas" if is_blue_green else "availableReplicas", "updatedReplicas", "replicas"
    available, updated, total = (item.status.get(key) or 0 for key in keys)
    available = min(available, item.replicas)
    failures = [
        f"{each.get('reason')}: {quoted(each.get('message') or '')}"
        for each in item.status.get("conditions") or ()
        if (each.get("type"), each.get("status")) in (("ReplicaFailure", "True"), ("Progressing", "False"))
    ]
    reason = f"{available} of {counted(item.replicas, 'pod')} available, {updated} updated"
    has_old_pods = total > updated
    is_down = not available and any(not pod.is_ready and cause_for(facts, pod).reason in FAILURES for pod in pods)
    if failures or is_down or any(is_late(facts, pod) for pod in pods):
        verdict = Verdict.DEGRADED
    elif not item.is_observed or available < item.replicas:
        verdict = Verdict.PROGRESSING
    elif item.is_paused or (is_blue_green and has_old_pods):
        verdict, reason = Verdict.HELD, f"{reason}; it is {'paused' if item.is_paused else 'in a blue-green release'}"
    else:
        verdict = Verdict.PROGRESSING if has_old_pods else Verdict.HEALTHY
    children = [_child(facts, pod) for pod in pods]
    return Summary(verdict, reason, Counts(item.replicas, available, updated), notices=failures, children=children)


def is_late(facts: Facts, pod: Pod) -> bool:
    # A pod in a crash loop is ready for a moment after each restart, which must not start its clock again.
    if since := crash_loop_since(pod, facts.snapshot, facts.cluster.context.now):
        return facts.cluster.is_overdue(since)
    return not pod.is_ready and facts.cluster.is_overdue(max(last_step_at(pod), pod.condition_since("Ready") or 0))


def _child(facts: Facts, pod: Pod) -> Child:
    if pod.is_ready and not is_late(facts, pod):
        return Child(repr(pod), State("Ready", Mood.GOOD))
    mood = Mood.BAD if is_late(facts, pod) else Mood.BUSY
    return Child(repr(pod), State("NotReady", mood), cause_for(facts, pod).text)
