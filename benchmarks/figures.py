"""One measured figure, and the table of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from tabulate import tabulate


@dataclass(frozen=True)
class Figure:
    work: str
    ours: float
    unit: str
    # The most that the ratio may be or, with no peer, the figure itself.
    limit: float
    peer: float | None = None
    peer_name: str = ""
    # How long it took, where the figure is no time.
    seconds: float | None = None

    @property
    def value(self) -> float:
        return self.ours if self.peer is None else self.ours / self.peer

    def cells(self) -> list[str]:
        verdict = "met" if self.value <= self.limit else "missed"
        ours = f"{self.ours:.3g} {self.unit}" + ("" if self.seconds is None else f", {self.seconds:.1f} s")
        if self.peer is None:
            return [self.work, ours, "", "", f"{self.limit:g} {self.unit}: {verdict}"]
        peer = f"{self.peer:.3g} {self.unit}, {self.peer_name}"
        return [self.work, ours, peer, f"{self.value:.2f}", f"{self.limit:.3g}: {verdict}"]


def table(figures: Iterable[Figure]) -> str:
    rows = [figure.cells() for figure in figures]
    return tabulate(rows, ["Work", "Ours", "Peer", "Ratio", "At most"], tablefmt="github", disable_numparse=True)
