"""`status -w` anywhere but on a terminal: a line for each thing that is new."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from kubectl_kruise.common.text import printable
from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.kind_api.finding import Finding
from kubectl_kruise.render.status.overview import worst_first


class Changes:
    """Turns each report into lines for what is new since the one before."""

    def __init__(self) -> None:
        self._told: dict[tuple[str, ...], object] = {}

    def lines(self, report: Report, *, only_problems: bool = False) -> list[str]:
        """With `only_problems`, an object is followed from the moment that it has one, so its recovery shows."""
        if only_problems:
            followed = (each for each in report.objects if each.is_problem or (_subject(each),) in self._told)
            report = replace(report, objects=tuple(followed))
        facts = {key: (state, text) for key, state, text in _facts(report)}
        lines = [text for key, (state, text) in facts.items() if self._told.get(key) != state]
        for subject, *topic in sorted(self._told.keys() - facts.keys()):
            if not topic:
                lines.append(f"{subject}: gone")
            elif subject == "cluster" or (subject,) in facts:
                is_partly = len(topic) > 1 and any(key[:2] == (subject, topic[0]) for key in facts)
                lines.append(f"{subject}: cleared {topic[0]}" + (f" for {topic[1]}" if is_partly else ""))
        self._told = {key: state for key, (state, _) in facts.items()}
        return [printable(f"{format_time(report.now)} {line}") for line in lines]


def _subject(report: WorkloadReport) -> str:
    return f"{report.workload.namespace}/{report.workload}".removeprefix("/")


def _facts(report: Report) -> Iterator[tuple[tuple[str, ...], object, str]]:
    """Each as its key, what must change for it to be told again, and its line."""
    for each in worst_first(report.objects):
        subject = _subject(each)
        state = ", ".join(filter(None, (each.verdict.value, each.summary.reason)))
        yield (
            (subject,),
            state,
            f"{subject}: {state}" + "".join(f"; waiting: {wait}" for wait in each.summary.waits[:1]),
        )
        yield from _finding_facts(subject, each.findings)
    yield from _finding_facts("cluster", report.findings)
    for name, why in report.unknown.items():
        yield ("cluster", f"unknown {name}"), True, f"cluster: unknown {name}: {why}"


def _finding_facts(subject: str, findings: Iterable[Finding]) -> Iterator[tuple[tuple[str, ...], object, str]]:
    """Findings that share a code, such as those of two lost nodes, are told apart by their objects."""
    seen: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        names = [repr(item) for item in finding.objects]
        topic = finding.code, "".join(names[:1])
        seen[topic] += 1
        line = f"{subject}: {finding.severity.value} {finding.code}: {finding.message}"
        yield (subject, *topic, str(seen[topic])), (finding.severity, names), line
