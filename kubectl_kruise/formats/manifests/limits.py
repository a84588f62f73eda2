"""How much a file may hold, and how a fault in one is reported."""

from typing import Any

from kubectl_kruise.common.errors import UserError

MAX_BYTES = 2 * 1024**3
MAX_DEPTH = 128
# Aliases may add this much, plus this multiple of the file's own size.
ALIAS_ALLOWANCE = 1024**2
ALIAS_FACTOR = 100

TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class Malformed(Exception):
    """A fault in a file. The cause never quotes the file, which may hold a secret."""

    def __init__(self, cause: str, line: int | None = None, remedy: str = "correct the file and try again") -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.remedy = remedy

    def in_source(self, source: str) -> UserError:
        place = source if self.line is None else f"{source}, line {self.line}"
        return UserError(f"{place}: {self.cause}", remedy=self.remedy)


def too_large() -> Malformed:
    return Malformed(f"larger than the limit of {MAX_BYTES // 1024**3} GiB", remedy="save one namespace at a time")


def whole_if_possible(number: float) -> int | float:
    """kubectl sends `1.0` as `1`, so it is good wherever an integer is."""
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def settle(documents: list[Any]) -> None:
    """Refuse deep nesting and make whole floats integers, in place and level by level."""
    level: list[Any] = [documents]
    notable = {dict, list, float}
    for _ in range(MAX_DEPTH + 1):
        below = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in notable
        ]
        if float in map(type, below):
            below = [child for child in below if type(child) is not float]
            for parent in level:
                for key, child in parent.items() if type(parent) is dict else enumerate(parent):
                    if type(child) is float:
                        parent[key] = whole_if_possible(child)
        if not below:
            return
        level = below
    raise Malformed(TOO_DEEP)
