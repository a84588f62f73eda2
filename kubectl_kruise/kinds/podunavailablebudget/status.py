"""What a PodUnavailableBudget allows now, and which pods use it up."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kind_api.summary import Child, Mood, State, Summary, Verdict
from kubectl_kruise.kinds.missing_target import is_target_missing, no_target
from kubectl_kruise.kinds.podunavailablebudget.kind import SELECTED
from kubectl_kruise.kinds.targets import pods_of, targets_of, workloads_with
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot


def workloads_of(budget: Managed, snapshot: Snapshot) -> list[Managed]:
    return targets_of(budget, snapshot) or workloads_with(SELECTED.among(snapshot, budget), snapshot)


def _budget(facts: Facts) -> UnavailableBudget:
    assert isinstance(facts.workload, UnavailableBudget)
    return facts.workload


def _unready(facts: Facts) -> list[Pod]:
    budget, snapshot = facts.workload, facts.snapshot
    pods = [pod for each in targets_of(budget, snapshot) for pod in pods_of(each, snapshot)]
    pods += sorted(SELECTED.among(snapshot, budget), key=lambda pod: pod.name)
    return [pod for pod in pods if pod.is_active and not pod.has_ready_condition]


def _late(facts: Facts) -> list[Pod]:
    return [pod for pod in _unready(facts) if facts.cluster.is_overdue(pod.condition_since("Ready") or pod.created_at)]


def _counts(budget: Managed) -> tuple[int, ...]:
    status = Fields(budget.status, "status")
    return tuple(status.count(key) for key in ("totalReplicas", "currentAvailable", "desiredAvailable"))


def summarize(facts: Facts) -> Summary:
    budget, unready, late = _budget(facts), _unready(facts), _late(facts)
    total, available, needed = _counts(budget)
    if is_target_missing(facts):
        return Summary(Verdict.DEGRADED, no_target(facts))
    if not budget.is_observed:
        return Summary(Verdict.UNKNOWN, "kruise-manager has not counted its pods since its spec changed")
    if not total:
        return Summary(Verdict.UNKNOWN, "it covers no pod, so it protects nothing")
    verdict, allows = Verdict.HEALTHY, f"allows {budget.allowance} more to be unavailable"
    if not needed:
        allows = "allows all to be unavailable"
    elif not budget.allowance:
        allows = "allows no more to be unavailable"
        verdict = Verdict.HELD if needed >= total else Verdict.PROGRESSING
        verdict = Verdict.DEGRADED if late else verdict
    rows = [
        Child(repr(pod), State("NotReady", Mood.BAD if pod in late else Mood.BUSY), cause_for(facts, pod).text)
        for pod in unready
    ]
    rows += [
        Child(f"pod/{name}", State("Disrupted", Mood.BUSY), "its update, deletion or eviction was allowed just now")
        for name in sorted(budget.recorded_pods - {pod.name for pod in unready})
    ]
    return Summary(
        verdict, f"{available} of {counted(total, 'pod')} available, {needed} needed; {allows}", children=rows
    )


def used_up(facts: Facts) -> Iterator[Finding]:
    budget = _budget(facts)
    total, _, needed = _counts(budget)
    if budget.allowance or not (needed and budget.is_observed):
        return
    if pods := _late(facts):
        cause = cause_for(facts, pods[0])
        yield Finding(
            "budget-used-up",
            Severity.WARNING,
            f"{name_all('pod', pods)} {verb(pods, 'uses', 'use')} up {budget}, so it lets no ready pod go",
            [budget, *pods],
            f"Restore those pods. {ADVICE[cause.reason]}",
            by_reason("pod", pods, lambda pod: cause_for(facts, pod).text),
            commands_for(cause),
            page="subsets",
        )
    elif needed >= total:
        yield Finding(
            "budget-used-up",
            Severity.INFO,
            f"{budget} needs {needed} of {counted(total, 'pod')}, so it never lets one go",
            [budget],
            "Nothing is wrong if this is intended. To let a node be drained, add replicas or relax the budget.",
            commands=[commands.describe(budget, "See its limit")],
            page="subsets",
        )
