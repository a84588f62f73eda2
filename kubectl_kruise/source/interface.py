"""Where a command's objects come from: a cluster, or a dump of one. The command does not ask which."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.diagnose.report import Report
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload

if TYPE_CHECKING:
    from kubectl_kruise.simulate.forecast import Change


class Unread(UserError):
    """Whether an object exists cannot be told."""


class Source(Protocol):
    # Whether what could not be read may be had by trying again.
    is_live: bool
    kinds: Registry
    # That of a manifest which names none.
    namespace: str

    @property
    def selection(self) -> Selection: ...

    @property
    def manager(self) -> Manager: ...

    def now(self) -> float: ...

    def version_doubt(self) -> str:
        """Why it is not certain which release acts on the selection. Empty if it is."""

    def acting_managers(self, items: Iterable[Object]) -> dict[str, Manager]:
        """For the namespace of each: `manager`, or what a `reconcile` that runs there says that it follows."""

    def select(self) -> tuple[Snapshot, list[Managed]]:
        """The selected objects, sorted, and a snapshot that holds them."""

    def add_history(self, snapshot: Snapshot, items: Sequence[Managed]) -> None:
        """Their revisions, without which it fails, and their pods, which may stay unknown."""

    def observe(self) -> tuple[Snapshot, list[Managed], Context]:
        """The selected objects, with all that their planners read."""

    def report(self, stuck_after: float) -> Report: ...

    def change(self, view: type[Workload], manifest: Json) -> "Change":
        """Raises Unread or InvalidField."""

    def surroundings(self, changes: Sequence["Change"]) -> tuple[Snapshot, Context]:
        """For workloads of one namespace. What could not be read is in the snapshot's `unknown`."""

    def add_sharers(self, snapshot: Snapshot, changes: Sequence["Change"]) -> bool:
        """Other pods that mount their PVCs, for a forecast that may delete some. False if `snapshot` lacked none."""

    def every(self, view: type[Object], namespace: str | None) -> Sequence[Object]:
        """Raises Unread."""

    def find(self, wanted: Identity, api_version: str) -> Object | None:
        """An object of any kind. Raises Unread."""

    def volumes(self, pvcs: Iterable[PVC]) -> Snapshot: ...

    def why_partial(self, view: type[Object], namespace: str | None) -> str:
        """Why `every` may have left some out. Empty if it gave them all."""

    def limit_of_search(self, namespaces: Sequence[str]) -> str:
        """Where alone workloads could be looked for. Empty if that was the whole cluster."""

    def complaint(self, view: type[Object], reason: str) -> str:
        """The error for a kind that a forecast cannot do without."""
