"""A cluster as the source of a command's objects."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property, partial
from typing import TYPE_CHECKING

from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose.report import Report
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.model.identity import AnyObject, Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import KruiseVersion, Manager
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.ahead import read_ahead
from kubectl_kruise.source.context import context_of, manager_of
from kubectl_kruise.source.interface import Unread
from kubectl_kruise.source.members import read_history
from kubectl_kruise.source.namespaces import terminating_namespaces
from kubectl_kruise.source.own_leases import acting_by_namespace, acting_in, own_leases
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads
from kubectl_kruise.source.report import report_on

if TYPE_CHECKING:
    from kubectl_kruise.applying.applier import How
    from kubectl_kruise.simulate.forecast import Change


class ClusterSource:
    """If `is_tolerant`, a server that fails to give the manager's Deployment is no error."""

    is_live = True

    def __init__(
        self,
        reader: Reader,
        selection: Selection,
        namespace: str,
        overrides: tuple[KruiseVersion | None, Mapping[str, bool]],
        *,
        is_tolerant: bool = False,
        how: "How | None" = None,
    ) -> None:
        self.reader, self.kinds = reader, reader.kinds
        self._as_written, self.namespace = selection, namespace
        self._overrides, self._is_tolerant, self._how = overrides, is_tolerant, how
        self._listed: dict[tuple[type[Object], str | None], list[Object]] = {}
        self._finding_manager: Future[Manager] | None = None

    @cached_property
    def look(self) -> Reader:
        """It makes each request once. `reader` always asks the server."""
        return self.reader.remembering()

    @cached_property
    def selection(self) -> Selection:
        return self.look.settled(self._as_written)

    @property
    def manager(self) -> Manager:
        return self._start_finding_manager().result()

    def _start_finding_manager(self) -> Future[Manager]:
        """It takes several round trips, and nothing else need wait for them."""
        if self._finding_manager is None:
            # The reader keeps the answer, and a failure comes again when the version is needed.
            start(self.reader.server_version)
            self._finding_manager = start(manager_of, self.look, *self._overrides, tolerant=self._is_tolerant)
        return self._finding_manager

    @cached_property
    def _acting_manager(self) -> Manager:
        return acting_in(self.look, self.manager, [self._as_written.namespace])

    def now(self) -> float:
        return self.reader.client.now()

    def version_doubt(self) -> str:
        return self.manager.version_doubt and self._acting_manager.version_doubt

    def acting_managers(self, items: Iterable[Object]) -> dict[str, Manager]:
        return acting_by_namespace(self.look, self.manager, (item.namespace for item in items))

    def select(self) -> tuple[Snapshot, list[Managed]]:
        snapshot = Snapshot()
        return snapshot, self.look.workloads(self.selection, snapshot)

    def add_history(self, snapshot: Snapshot, items: Sequence[Managed]) -> None:
        read_history(self.look, snapshot, items, self.selection.namespace)

    def observe(self) -> tuple[Snapshot, list[Managed], Context]:
        self._start_finding_manager()
        snapshot, workloads = self.select()
        related = {each for view in set(map(type, workloads)) for each in self.kinds.of(view).related}
        # Pods come last, so that no PVC or revision looks unused just because its pod is newer than the list.
        last = {each for each in related if each.view is Pod or each.gate}
        with Reads(self.look, snapshot) as reads:
            reads.start(Namespace, partial(terminating_namespaces, reads.quick, workloads))
            for view in {each.view for each in related - last}:
                reads.every(view, self.selection.namespace)
            managers = self.acting_managers(workloads).values()
            reads.wait()
            for view in {each.view for each in last if any(map(each.applies, managers))}:
                reads.every(view, self.selection.namespace)
        return snapshot, workloads, context_of(self.reader, self.manager)

    def report(self, stuck_after: float) -> Report:
        manager = self._start_finding_manager().result
        start(read_ahead, self.look, self._as_written)
        return report_on(self.look, self.selection, manager, stuck_after)

    def change(self, view: type[Workload], manifest: Json) -> "Change":
        from kubectl_kruise.source.dry_run import change_for

        # For the forecast that follows.
        self._start_finding_manager()
        start(own_leases, self.look.impatient(), manifest["metadata"]["namespace"])
        try:
            return change_for(self.look, view, manifest, self._how)
        except Forbidden as refusal:
            raise Unread(refusal.message, remedy=refusal.remedy) from refusal

    def surroundings(self, changes: Sequence["Change"]) -> tuple[Snapshot, Context]:
        from kubectl_kruise.source.forecast import read_surroundings

        snapshot = Snapshot()
        manager = acting_in(self.look, self.manager, [change.edited.namespace for change in changes])
        read_surroundings(self.look, snapshot, changes, manager)
        return snapshot, context_of(self.reader, manager)

    def add_sharers(self, snapshot: Snapshot, changes: Sequence["Change"]) -> bool:
        from kubectl_kruise.source.forecast import add_sharers

        return add_sharers(self.look, snapshot, changes)

    def every(self, view: type[Object], namespace: str | None) -> Sequence[Object]:
        if namespace and (view, None) in self._listed:
            return [each for each in self._listed[view, None] if each.namespace == namespace]
        if (view, namespace) not in self._listed:
            try:
                self._listed[view, namespace] = self.look.every(view, namespace)
            except KubeError as error:
                raise Unread(error.message, remedy=error.remedy) from error
        return self._listed[view, namespace]

    def find(self, wanted: Identity, api_version: str) -> Object | None:
        if (wanted.group, wanted.kind) == ("", "Secret"):
            raise Unread("plan never reads a Secret")
        try:
            resource = self.reader.resource_of_kind(api_version, wanted.kind)
            raw = resource and self.reader.client.get(resource, wanted.namespace, wanted.name)
        except KubeError as error:
            raise Unread(error.message, remedy=error.remedy) from error
        return AnyObject(raw) if raw else None

    def volumes(self, pvcs: Iterable[PVC]) -> Snapshot:
        from kubectl_kruise.source.forecast import read_volumes

        volumes = Snapshot()
        read_volumes(self.reader, volumes, pvcs)
        return volumes

    def why_partial(self, view: type[Object], namespace: str | None) -> str:
        return ""

    def limit_of_search(self, namespaces: Sequence[str]) -> str:
        try:
            self.every(next(iter(self.kinds)).view, None)
        except Unread:
            return f"in {some_of(namespaces)}, since other namespaces may not be listed"
        return ""

    def complaint(self, view: type[Object], reason: str) -> str:
        return reason
