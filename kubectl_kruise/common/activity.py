"""What the program is waiting for or working on, so that a slow command can say so. Nothing here prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Activities:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._under_way: dict[object, str] = {}
        self._loans: set[object] = set()
        # Set by whoever draws on the terminal.
        self.clear_terminal: Callable[[], None] = lambda: None

    @property
    def oldest(self) -> str:
        """Empty if nothing is under way."""
        return next(iter(self._under_way.copy().values()), "")

    @property
    def is_terminal_lent(self) -> bool:
        return bool(self._loans)

    @contextmanager
    def doing(self, what: str) -> Iterator[None]:
        """`what` is such as `forecasting cloneset/web`."""
        token = object()
        self._under_way[token] = what
        try:
            yield
        finally:
            del self._under_way[token]

    @contextmanager
    def lending_terminal(self) -> Iterator[None]:
        """For as long as another program may write to the terminal."""
        token = object()
        self._loans.add(token)
        try:
            self.clear_terminal()
            yield
        finally:
            self._loans.remove(token)


ACTIVITIES = Activities()
