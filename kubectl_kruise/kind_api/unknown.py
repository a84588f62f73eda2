"""The harms that a pipeline can be stopped for, and why one of them may not be ruled out."""

from dataclasses import dataclass
from enum import Enum


class Harm(Enum):
    """The values are those of `--fail-on`."""

    DATA_LOSS = "data-loss"
    RECREATE = "recreate"


ANY_HARM = frozenset(Harm)
NO_HARM = frozenset[Harm]()
DATA_LOSS = frozenset([Harm.DATA_LOSS])
RECREATE = frozenset([Harm.RECREATE])


@dataclass(frozen=True, slots=True)
class Unknown:
    reason: str
    # What would settle it, as an order: "pass --kruise-version".
    remedy: str
    # Those that cannot be ruled out. With none it is shown, and stops nothing.
    harms: frozenset[Harm] = ANY_HARM

    def __str__(self) -> str:
        return f"{self.reason}; {self.remedy}" if self.remedy else self.reason
