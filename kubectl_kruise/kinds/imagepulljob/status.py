"""How an ImagePullJob is doing. Each node's part of it is in that node's NodeImage."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import few, quoted
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.summary import Child, Mood, State, Summary, Verdict
from kubectl_kruise.kinds import jobs
from kubectl_kruise.kinds.imagepulljob.kind import NODE_IMAGES
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload


class Pull(NamedTuple):
    node: str
    # Empty until kruise-daemon answers.
    phase: str
    since: float | None
    message: str

    @property
    def text(self) -> str:
        return quoted(self.message) or (self.phase.lower() or "kruise-daemon has not answered")


def unfinished(job: Managed, node: Managed) -> list[Pull]:
    pulls = []
    for image, wanted in (node.spec.get("images") or {}).items():
        reported = ((node.status.get("imageStatuses") or {}).get(image) or {}).get("tags") or ()
        answers = {(each.get("tag"), each.get("version") or 0): each for each in reported}
        for tag in wanted.get("tags") or ():
            if any(each.get("uid") == job.uid for each in tag.get("ownerReferences") or ()):
                answer = answers.get((tag.get("tag"), tag.get("version") or 0), {})
                since = parse_time(answer.get("startTime") or tag.get("createdAt"))
                pulls.append(Pull(node.name, answer.get("phase") or "", since, answer.get("message") or ""))
    return [each for each in pulls if each.phase != "Succeeded"]


def node_images_selector(job: Managed) -> Selector | None:
    """They are large, so they are read only while some node lacks the image."""
    desired, _, succeeded, _ = jobs.counts_of(job)
    return Selector() if succeeded < desired else None


def workloads_of(job: Managed, snapshot: Snapshot) -> list[Managed]:
    """A workload makes one to download its next image early."""
    views = (view for view in snapshot.views if issubclass(view, Workload))
    return [each for view in views for each in snapshot.all(view, job.namespace) if each.uid == job.controller_uid]


def _pulls(facts: Facts) -> list[Pull]:
    nodes = sorted(NODE_IMAGES.among(facts.snapshot, facts.workload), key=lambda each: each.name)
    return [pull for node in nodes for pull in unfinished(facts.workload, node)]


def _is_only_a_head_start(job: Managed) -> bool:
    """If a workload's own job fails, its update goes on and pulls the image as usual."""
    return any(each.get("kind") in ("CloneSet", "StatefulSet", "DaemonSet") for each in job.owners)


def summarize(facts: Facts) -> Summary:
    job = facts.workload
    desired, active, succeeded, failed = jobs.counts_of(job)
    if not job.status:
        return Summary(Verdict.PROGRESSING, "kruise-manager has not started it")
    reason = f"{job.spec.get('image')} is on {succeeded} of {counted(desired, 'node')}"
    reason += f", failed on {failed}, active on {active}"
    verdict = Verdict.PROGRESSING
    if failed and _is_only_a_head_start(job):
        verdict = Verdict.DEGRADED
    elif not desired:
        verdict, reason = Verdict.DEGRADED, f"it selects no node, so {job.spec.get('image')} is pulled nowhere"
    elif job.status.get("completionTime"):
        verdict = Verdict.FAILED if failed else Verdict.COMPLETED
    elif succeeded >= desired:
        verdict, reason = Verdict.HEALTHY, f"{reason}; it stays, to pull onto new nodes"
    moods = {"Failed": Mood.BAD}
    rows = [
        Child(f"node/{each.node}", State(each.phase or "Waiting", moods.get(each.phase, Mood.BUSY)), each.text)
        for each in _pulls(facts)
    ]
    return Summary(verdict, reason, children=rows)


def findings(facts: Facts) -> Iterator[Finding]:
    is_minor = _is_only_a_head_start(facts.workload)
    for finding in (*jobs.not_started(facts), *_troubles(facts)):
        yield replace(finding, severity=Severity.WARNING) if is_minor else finding


def _troubles(facts: Facts) -> Iterator[Finding]:
    job, pulls = facts.workload, _pulls(facts)
    desired, _, succeeded, failed = jobs.counts_of(job)
    is_over, image = bool(job.status.get("completionTime")), job.spec.get("image")

    def lines(some: list[Pull]) -> list[str]:
        return few([f"node {each.node}: {each.text}" for each in some])

    def see(node: str) -> Command:
        return Command("See what the node reports", commands.kubectl("", "describe", "nodeimage", node))

    if failed:
        nodes = sorted(Fields(job.status, "status").texts("failedNodes"))
        yield jobs.failed(
            f"{image} could not be pulled on {counted(failed, 'node')}: {some_of(nodes)}",
            [job],
            "Check the image's name, the job's pullSecrets, and kruise-daemon on those nodes. Then create it again.",
            [quoted(job.status.get("message") or ""), *lines([each for each in pulls if each.node in nodes])],
            *(way(node) for node in nodes[:1] for way in (see, jobs.see_daemon)),
        )
    late = [each for each in pulls if each.phase != "Failed" and facts.cluster.is_overdue(each.since)]
    started_at = parse_time(job.status.get("startTime"))
    advice = "Check that kruise-daemon is running on the node, and the node's link to the registry."
    if late and not is_over:
        summary = (
            f"it has waited for node {some_of([each.node for each in late])} {facts.cluster.lasting(late[0].since)}"
        )
        yield jobs.stuck(summary, [job], advice, lines(late), jobs.see_daemon(late[0].node), see(late[0].node))
    elif desired and not (is_over or pulls or succeeded or failed) and facts.cluster.is_overdue(started_at):
        summary = f"no node has pulled {image} {facts.cluster.lasting(started_at)}"
        yield jobs.stuck(summary, [job], advice, ["no NodeImage that could be read tells why"], jobs.see_daemon(""))
