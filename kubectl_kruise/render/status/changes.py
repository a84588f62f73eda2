"""`status -w` anywhere but on a terminal: a line for each thing that is new."""

from collections.abc import Iterator

from kubectl_kruise.common.text import printable
from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.report import Report
from kubectl_kruise.kind_api.finding import Finding


class Changes:
    """Turns each report into lines for what is new since the one before."""

    def __init__(self) -> None:
        self._told: dict[tuple[str, ...], object] = {}

    def lines(self, report: Report) -> list[str]:
        facts = {key: (state, text) for key, state, text in _facts(report)}
        lines = [text for key, (state, text) in facts.items() if self._told.get(key) != state]
        for subject, *topic in sorted(self._told.keys() - facts.keys()):
            if not topic:
                lines.append(f"{subject}: gone")
            elif subject == "cluster" or (subject,) in facts:
                lines.append(f"{subject}: cleared {topic[0]}")
        self._told = {key: state for key, (state, _) in facts.items()}
        return [printable(f"{format_time(report.now)} {line}") for line in lines]


def _facts(report: Report) -> Iterator[tuple[tuple[str, ...], object, str]]:
    """Each as its key, what must change for it to be told again, and its line."""
    for each in report.objects:
        subject = f"{each.workload.namespace}/{each.workload}".removeprefix("/")
        state = ", ".join(filter(None, (each.verdict.value, each.summary.reason)))
        yield (
            (subject,),
            state,
            f"{subject}: {state}" + "".join(f"; waiting: {wait}" for wait in each.summary.waits[:1]),
        )
        yield from (_finding_fact(subject, finding) for finding in each.findings)
    yield from (_finding_fact("cluster", finding) for finding in report.findings)
    for name, why in report.unknown.items():
        yield ("cluster", f"unknown {name}"), True, f"cluster: unknown {name}: {why}"


def _finding_fact(subject: str, finding: Finding) -> tuple[tuple[str, ...], object, str]:
    state = finding.severity, [repr(item) for item in finding.objects]
    return (subject, finding.code), state, f"{subject}: {finding.severity.value} {finding.code}: {finding.message}"
