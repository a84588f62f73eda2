"""What the controller tells whoever runs it."""

from collections.abc import Sequence
from typing import Protocol

from kubectl_kruise.model.managed import Managed
from kubectl_kruise.planner.actions import Action
from kubectl_kruise.planner.plan import Wait


class Journal(Protocol):
    """Called from any thread."""

    def is_intact(self) -> bool:
        """False once what is done can no longer be recorded."""

    def done(self, workload: Managed, action: Action) -> None: ...

    def failed(self, workload: Managed, message: str) -> None: ...

    def resting(self, workload: Managed, waits: Sequence[Wait]) -> None:
        """It has nothing to write, for other reasons than last time. No waits means that it is done."""

    def standing_by(self, reason: str) -> None: ...

    def warning(self, message: str, workload: Managed | None = None) -> None: ...
