"""A number of pods, given as a count or as a percentage."""

import math
import re
from dataclasses import dataclass

from kubectl_kruise.common.errors import InvalidField

_PERCENTAGE = re.compile(r"\+?(\d{1,10}(\.\d*)?|\.\d+)%", re.ASCII)


@dataclass(frozen=True, slots=True)
class IntOrPercent:
    written: int | str

    @classmethod
    def read(cls, value: object, path: str) -> "IntOrPercent":
        if isinstance(value, int) and not isinstance(value, bool) and value >= 0:
            return cls(value)
        if isinstance(value, str) and _PERCENTAGE.fullmatch(value):
            return cls(value)
        raise InvalidField(path, f"{value!r} is neither a count such as 2 nor a percentage such as '20%'")

    def __str__(self) -> str:
        return str(self.written)

    @property
    def is_percentage(self) -> bool:
        return isinstance(self.written, str)

    @property
    def number(self) -> float:
        """The figure as written, without its percent sign."""
        return float(self.written[:-1]) if isinstance(self.written, str) else self.written

    def rounded_up(self, total: int) -> int:
        return math.ceil(self._of(total))

    def rounded_down(self, total: int) -> int:
        return math.floor(self._of(total))

    def describe(self, total: int) -> str:
        return f"{self} of {total}" if self.is_percentage else str(self)

    def _of(self, total: int) -> float:
        # Doubles, and multiplying first: any other way rounds some figures differently from kruise-manager.
        return self.number * total / 100 if self.is_percentage else self.number
