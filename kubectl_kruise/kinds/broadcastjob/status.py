"""How a BroadcastJob is doing."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.kind_api.finding import Command, Finding
from kubectl_kruise.kind_api.summary import Summary, Verdict
from kubectl_kruise.kinds import jobs
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod

_AGAIN = "A job does not run again: create a new one once the cause is fixed."


def _is_endless(job: Managed) -> bool:
    return Fields(job.spec, "spec").section("completionPolicy").text("type") == "Never"


def _may_lack_pods(facts: Facts) -> bool:
    return facts.cluster.context.is_saved_by_hand or not facts.cluster.knows(Pod)


def summarize(facts: Facts) -> Summary:
    job = facts.workload
    desired, active, succeeded, failed = jobs.counts_of(job)
    phase, verdict = job.status.get("phase"), Verdict.PROGRESSING
    reason = f"succeeded on {succeeded} of {counted(desired, 'node')}, failed on {failed}, active on {active}"
    if not job.status:
        reason = "kruise-manager has not started it"
    elif phase in ("completed", "failed"):
        verdict = Verdict.FAILED if failed or phase == "failed" else Verdict.COMPLETED
    elif phase == "paused" or job.spec.get("paused"):
        verdict, reason = Verdict.HELD, f"{reason}; it is paused"
    elif active > sum(not pod.is_finished for pod in facts.owned) and _may_lack_pods(facts):
        verdict, reason = Verdict.UNKNOWN, f"{reason}; not all of its active pods could be read"
    elif _is_endless(job) and not (desired or active):
        verdict, reason = Verdict.DEGRADED, f"{reason}; no node fits its pod"
    elif _is_endless(job) and succeeded >= desired:
        verdict, reason = Verdict.HEALTHY, f"{reason}; it stays, to run on new nodes"
    rows = [jobs.pod_row(facts, pod) for pod in facts.owned if pod.phase != "Succeeded"]
    return Summary(verdict, reason, children=rows)


def findings(facts: Facts) -> Iterator[Finding]:
    job = facts.workload
    desired, active, succeeded, failed = jobs.counts_of(job)
    phase = job.status.get("phase")
    is_over = phase in ("completed", "failed")
    broken = [pod for pod in facts.owned if pod.phase == "Failed"]
    held = [] if is_over else [pod for pod in facts.owned if jobs.is_held_up(facts, pod)]
    then = _AGAIN if is_over else "Then delete the failed pod, and the job makes another for that node."
    yield from jobs.not_started(facts)
    yield from jobs.pod_findings(facts, broken, have_failed=True, then=then)
    yield from jobs.pod_findings(facts, held, have_failed=False)
    if broken or held or not job.status:
        return
    if failed or phase == "failed":
        said = [quoted(each.get("message") or "") for each in job.status.get("conditions") or ()]
        summary = f"it failed on {counted(failed, 'node')}" if failed else "it failed"
        advice = f"No failed pod could be read to tell more. {_AGAIN}"
        yield jobs.failed(summary, [job], advice, said, commands.describe(job))
    elif is_over or phase == "paused" or job.spec.get("paused") or active or not facts.is_quiet:
        return
    elif not (desired or _is_endless(job)):
        nodes = Command("See each node's labels, taints and room", commands.kubectl("", "describe", "node"))
        advice = "Label or free a node for it, or create it again with other node rules or tolerations."
        yield jobs.stuck("no node fits its pod, so it cannot complete", [job], advice, (), nodes)
    elif succeeded < desired and facts.cluster.knows(Pod):
        yield jobs.stuck(
            f"no pod has been created for {counted(desired - succeeded, 'node')}",
            [job],
            "Check its parallelism, the namespace's quota, and that kruise-manager is running.",
            jobs.warnings_on(facts),
            commands.describe(job),
        )
