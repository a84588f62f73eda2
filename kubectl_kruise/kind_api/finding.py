"""A finding: what is wrong, the evidence for it, and the ways out."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from kubectl_kruise.model.objects import Object

_PAGES = {
    "pod-stays-terminating": ("terminating-node-lost", "terminating-finalizer", "terminating-on-node"),
    "pods-are-missing": ("webhook-unreachable", "create-rejected", "pod-name-held", "scale-throttled"),
    "pods-never-become-ready": (
        *("new-pods-unhealthy", "inplace-image-unchanged", "inplace-unconfirmed", "readiness-gate-unset"),
    ),
    "rollout-stands-still": (
        *("partition-holds", "update-paused", "hook-waiting", "budget-spent-elsewhere", "disruption-denied"),
        "ordinal-blocked",
        "pod-stranded",
    ),
    "nothing-reacts": (
        "manager-down",
        "conversion-webhook-down",
        "controller-stalled",
        "controller-failing",
        "controller-defect",
        "spec-invalid",
        "status-misleading",
    ),
    "unexpected-updates": (
        "inplace-not-possible",
        "partition-overshot",
        "spurious-revision",
        "revision-missing",
        "pod-image-differs",
    ),
    "data-at-risk": ("pvc-loss-ahead", "pvc-deleted", "pvc-unusable", "claim-template-drift", "owner-being-deleted"),
    "leftovers": ("failed-pods-piling", "orphaned-pods", "pvc-leftover", "history-over-limit"),
    "rescue-open": ("rescue-open",),
}
# The codes that any workload can have, each with the page that explains it.
DOCS = {code: f"docs/symptoms/{page}.md#{code}" for page, codes in _PAGES.items() for code in codes}


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Command(NamedTuple):
    purpose: str
    line: str
    # Only data, and pods that will not come back as they were. On a routine step, people would learn to ignore it.
    destroys: str = ""
    restarts: str = ""

    @property
    def caption(self) -> str:
        if self.destroys:
            return f"{self.purpose}. DESTROYS {self.destroys}."
        return f"{self.purpose}. " + (f"Restarts {self.restarts}." if self.restarts else "Destroys nothing.")


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    summary: str
    objects: Iterable[Object]
    advice: str
    evidence: Iterable[str] = ()
    commands: Iterable[Command] = ()
    # Its page in docs/symptoms, for a kind's code that shares one. Otherwise the page is named after the code.
    page: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "objects", tuple(dict.fromkeys(self.objects)))
        object.__setattr__(self, "evidence", tuple(filter(None, self.evidence)))
        object.__setattr__(self, "commands", tuple(self.commands))

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    @property
    def docs(self) -> str:
        return DOCS.get(self.code) or f"docs/symptoms/{self.page or self.code}.md#{self.code}"

    @property
    def message(self) -> str:
        return "; ".join([self.summary, *self.evidence])

    @property
    def remedy(self) -> str:
        return "\n".join([self.advice, *(f"# {each.caption}\n{each.line}" for each in self.commands)])
