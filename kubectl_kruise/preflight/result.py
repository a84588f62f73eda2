"""The answer of a preflight check."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kind_api.summary import Section
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.snapshot import Snapshot


class Outcome(Enum):
    PASSED = "Passed"
    FAILED = "Failed"
    UNKNOWN = "Unknown"


class Gap(NamedTuple):
    """Something that could not be read or judged."""

    # A resource's full name, or an object.
    subject: str
    reason: str
    # Otherwise it is shown, and stops nothing.
    may_hide_error: bool = True


@dataclass(frozen=True, slots=True)
class Preflight:
    # As it is typed, such as `drain node-1`.
    operation: str
    # One line, printed beside the outcome.
    summary: str
    now: float
    findings: Sequence[Finding] = ()
    # Tables. What they hold in `json` goes to the top level of `-o json`.
    sections: Sequence[Section] = ()
    gaps: Sequence[Gap] = ()

    def __post_init__(self) -> None:
        worst_first = sorted(self.findings, key=lambda finding: list(Severity).index(finding.severity))
        object.__setattr__(self, "findings", worst_first)

    @property
    def outcome(self) -> Outcome:
        if any(finding.is_error for finding in self.findings):
            return Outcome.FAILED
        return Outcome.UNKNOWN if any(gap.may_hide_error for gap in self.gaps) else Outcome.PASSED


def unread(snapshot: Snapshot, views: Iterable[type[Object]], deciding: Collection[type[Object]]) -> list[Gap]:
    """A gap for each of these kinds that was not read in full. Only the `deciding` ones may hide an error."""
    lacking = (view for view in dict.fromkeys(views) if view in snapshot.unknown)
    return [Gap(view.resource.full_name, str(snapshot.unknown[view]), view in deciding) for view in lacking]


def namespace_of(finding: Finding) -> str:
    """Empty unless its objects lie in exactly one."""
    namespaces = {item.namespace for item in finding.objects} - {""}
    return namespaces.pop() if len(namespaces) == 1 else ""
