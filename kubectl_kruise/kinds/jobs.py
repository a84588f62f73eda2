"""What the kinds that run to an end share."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.cause import Reason
from kubectl_kruise.diagnose.causes.classify import crash_loop_since
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import by_reason, few, grouped, quoted
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.summary import Child, Mood, State
from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.upstream import KRUISE_MANAGER

# A job's pod need not be ready, and its containers are meant to end.
_USUAL_WHILE_RUNNING = (Reason.EXITS_ZERO, Reason.NOT_READY, Reason.READINESS_GATE, Reason.UNKNOWN)


def failed(summary: str, objects: Sequence[Object], advice: str, evidence: Sequence[str], *ways: Command) -> Finding:
    return Finding("job-failed", Severity.ERROR, summary, objects, advice, evidence, ways, page="jobs")


def stuck(summary: str, objects: Sequence[Object], advice: str, evidence: Sequence[str], *ways: Command) -> Finding:
    return Finding("job-stuck", Severity.ERROR, summary, objects, advice, evidence, ways, page="jobs")


def counts_of(job: Object) -> tuple[int, ...]:
    return tuple(Fields(job.status, "status").count(key) for key in ("desired", "active", "succeeded", "failed"))


def warnings_on(facts: Facts) -> list[str]:
    events = (each for each in events_about(facts.workload, facts.snapshot) if each.is_warning)
    return [f"last warning: {each.reason}: {quoted(each.message)}" for each in events][:1]


def not_started(facts: Facts) -> Iterator[Finding]:
    item = facts.workload
    if not item.status and facts.cluster.is_overdue(item.created_at):
        yield stuck(
            f"kruise-manager has not started it {facts.cluster.lasting(item.created_at)}",
            [item],
            "Check that kruise-manager is running, and that the controller of this kind is turned on.",
            warnings_on(facts),
            Command("See kruise-manager's pods", commands.kubectl(KRUISE_MANAGER.namespace, "get", "pods")),
        )


def failed_by_phase(facts: Facts) -> Iterator[Finding]:
    """For a kind of which only the status is known."""
    item = facts.workload
    if item.status.get("phase") == "Failed":
        advice = "Its conditions and events may tell why. Fix the cause, then delete it and create it again."
        yield failed("its phase is Failed", [item], advice, warnings_on(facts), commands.describe(item))


def see_daemon(node: str) -> Command:
    on_node = [f"--field-selector=spec.nodeName={node}"] if node else []
    line = commands.kubectl(KRUISE_MANAGER.namespace, "get", "pods", *on_node)
    return Command("Check kruise-daemon on the node", line)


def is_held_up(facts: Facts, pod: Pod) -> bool:
    looping = crash_loop_since(pod, facts.snapshot, facts.cluster.context.now)
    if pod.is_finished or (pod.has_ready_condition and not looping):
        return False
    if pod.phase == "Running" and cause_for(facts, pod).reason in _USUAL_WHILE_RUNNING:
        return False
    return facts.cluster.is_overdue(looping or pod.condition_since("Ready") or pod.created_at)


def pod_findings(facts: Facts, pods: Sequence[Pod], *, have_failed: bool, then: str = "") -> Iterator[Finding]:
    """One for each cause."""
    for reason, alike in grouped(pods, lambda pod: cause_for(facts, pod).reason).items():
        cause = cause_for(facts, alike[0])
        places = few([f"pod {pod.name} is for node {node_of(pod)}" for pod in alike if node_of(pod)])
        yield (failed if have_failed else stuck)(
            f"{name_all('pod', alike)} {'failed' if have_failed else 'cannot finish'}",
            [facts.workload, *alike],
            f"{ADVICE[reason]} {then}".strip(),
            [*by_reason("pod", alike, lambda pod: cause_for(facts, pod).text), *cause.evidence, *places],
            *commands_for(cause),
        )


def pod_row(facts: Facts, pod: Pod) -> Child:
    place = f"node {node_of(pod)}" if node_of(pod) else ""
    if pod.phase == "Failed" or is_held_up(facts, pod):
        detail = ": ".join(filter(None, (place, cause_for(facts, pod).text)))
        return Child(repr(pod), State("Failed" if pod.is_finished else "Stuck", Mood.BAD), detail)
    return Child(repr(pod), State(pod.phase, Mood.GOOD if pod.is_finished else Mood.BUSY), place)
