"""The live state that manifests are compared with: a cluster, or a dump of one."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Protocol

from kubectl_kruise.applying.applier import How
from kubectl_kruise.applying.conversion import not_converted
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kube.discovery import resource_of_kind
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.model.identity import AnyObject, Identity
from kubectl_kruise.model.manager import Manager, Release
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.own_controller import acting_manager, common_manager
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quota import Quota
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, ADVANCED_STATEFULSETS, CLONESETS, Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast import Change, applied
from kubectl_kruise.source.context import context_of, manager_of
from kubectl_kruise.source.dry_run import change_for
from kubectl_kruise.source.forecast import read_surroundings, read_volumes
from kubectl_kruise.source.from_dump import Opened
from kubectl_kruise.source.own_leases import acting_in
from kubectl_kruise.source.reader import Reader


class Unread(UserError):
    """Whether an object exists cannot be told."""


class Source(Protocol):
    kinds: Registry

    @property
    def namespace(self) -> str:
        """That of a manifest which names none."""

    def change(self, view: type[Workload], manifest: Json) -> Change:
        """Raises Unread or InvalidField."""

    def surroundings(self, changes: Sequence[Change]) -> tuple[Snapshot, Context]:
        """For workloads of one namespace. What could not be read is in the snapshot's `unknown`."""

    def every(self, view: type[Object], namespace: str | None) -> Sequence[Object]:
        """Raises Unread."""

    def find(self, wanted: Identity, api_version: str) -> Object | None:
        """An object of any kind. Raises Unread."""

    def volumes(self, pvcs: Iterable[PVC]) -> Snapshot: ...

    def limit_of_search(self, namespaces: Sequence[str]) -> str:
        """Where alone workloads could be looked for. Empty if that was the whole cluster."""

    def complaint(self, view: type[Object], reason: str) -> str:
        """The error for a kind that a forecast cannot do without."""


class ClusterSource:
    def __init__(
        self,
        reader: Reader,
        namespace: str,
        kruise_version: Release | None,
        feature_gates: Mapping[str, bool],
        how: How,
    ) -> None:
        self.namespace = namespace
        self.kinds = reader.kinds
        self._reader, self._how = reader, how
        self._overrides = kruise_version, feature_gates
        self._listed: dict[tuple[type[Object], str | None], list[Object]] = {}

    @cached_property
    def _manager(self) -> Manager:
        return manager_of(self._reader, *self._overrides)

    def change(self, view: type[Workload], manifest: Json) -> Change:
        try:
            return change_for(self._reader, view, manifest, self._how)
        except Forbidden as refusal:
            raise Unread(refusal.message, remedy=refusal.remedy) from refusal

    def surroundings(self, changes: Sequence[Change]) -> tuple[Snapshot, Context]:
        snapshot = Snapshot()
        manager = acting_in(self._reader, self._manager, [change.edited.namespace for change in changes])
        read_surroundings(self._reader, snapshot, changes, manager, tolerant=True)
        return snapshot, context_of(self._reader, manager)

    def every(self, view: type[Object], namespace: str | None) -> Sequence[Object]:
        if namespace and (view, None) in self._listed:
            return [each for each in self._listed[view, None] if each.namespace == namespace]
        if (view, namespace) not in self._listed:
            try:
                self._listed[view, namespace] = self._reader.every(view, namespace)
            except KubeError as error:
                raise Unread(error.message, remedy=error.remedy) from error
        return self._listed[view, namespace]

    def find(self, wanted: Identity, api_version: str) -> Object | None:
        if (wanted.group, wanted.kind) == ("", "Secret"):
            raise Unread("plan never reads a Secret")
        try:
            resource = resource_of_kind(self._reader.client, api_version, wanted.kind)
            raw = resource and self._reader.client.get(resource, wanted.namespace, wanted.name)
        except KubeError as error:
            raise Unread(error.message, remedy=error.remedy) from error
        return AnyObject(raw) if raw else None

    def volumes(self, pvcs: Iterable[PVC]) -> Snapshot:
        volumes = Snapshot()
        read_volumes(self._reader, volumes, pvcs)
        return volumes

    def limit_of_search(self, namespaces: Sequence[str]) -> str:
        try:
            self.every(CloneSet, None)
        except Unread:
            return f"in {some_of(namespaces)}, since other namespaces may not be listed"
        return ""

    def complaint(self, view: type[Object], reason: str) -> str:
        return reason


class DumpSource:
    def __init__(self, opened: Opened, name: str, chosen_namespace: str, how: How) -> None:
        namespaces = {workload.namespace for workload in opened.workloads}
        self.namespace = chosen_namespace or (min(namespaces) if len(namespaces) == 1 else "default")
        self._snapshot, self._context, self._name = opened.snapshot, opened.context, name
        self.kinds = opened.context.kinds
        self._how = how
        self._coverage, self._unplaced = opened.coverage, opened.unplaced

    def change(self, view: type[Workload], manifest: Json) -> Change:
        namespace = manifest["metadata"]["namespace"]
        live = self._snapshot.get(view, namespace, manifest["metadata"]["name"])
        if live is None and (view, manifest["metadata"]["name"]) in self._unplaced:
            raise Unread(f"{self._name} does not say which namespace it is in", remedy="add its metadata.namespace")
        if live is None:
            self._check_coverage(view, namespace)
        if live and manifest["apiVersion"].rpartition("/")[2] in self._context.unconverted_versions.get(view, ()):
            raise not_converted(live.served, manifest["apiVersion"])
        change = applied(view, manifest, live, self._how)
        return change if live else change.assuming(f"it is new, since the dump lacks it in {namespace}")

    def surroundings(self, changes: Sequence[Change]) -> tuple[Snapshot, Context]:
        self._snapshot.unknown[Quota] = "a dump holds none"
        manager, now = self._context.manager, self._context.now
        acting = [acting_manager(manager, self._snapshot, change.edited.namespace, now) for change in changes]
        return self._snapshot, replace(self._context, manager=common_manager(acting or [manager]))

    def every(self, view: type[Object], namespace: str | None) -> Sequence[Object]:
        # What it does hold is worth seeing, whatever it leaves out.
        if namespace:
            self._check_coverage(view, namespace)
        return self._snapshot.all(view, namespace)

    def _check_coverage(self, view: type[Object], namespace: str) -> None:
        plural, remedy = view.resource.plural, f"save a dump with 'kubectl kruise dump -n {shlex.quote(namespace)}'"
        if view in self._snapshot.unknown:
            raise Unread(f"{self._name} lacks {plural}: {self._snapshot.unknown[view]}", remedy=remedy)
        # PVCs come with their workloads.
        workloads = CLONESETS, ADVANCED_STATEFULSETS, ADVANCED_DAEMONSETS
        kinds = [each for each in workloads if view is PVC or each == view.resource]
        if self._coverage and not all(self._coverage.includes(kind, namespace) for kind in kinds):
            raise Unread(f"{self._name} was not made of all the {plural} in {namespace}", remedy=remedy)

    def find(self, wanted: Identity, api_version: str) -> Object | None:
        views = (view for view in self._snapshot.views if view is not AnyObject and wanted.is_of(view.resource))
        if found := next(filter(None, (self._snapshot.get(view, *wanted[2:]) for view in views)), None):
            return found
        raise Unread(f"{self._name} does not hold it")

    def volumes(self, pvcs: Iterable[PVC]) -> Snapshot:
        return self._snapshot

    def limit_of_search(self, namespaces: Sequence[str]) -> str:
        return f"among the workloads in {self._name}, and their PVCs"

    def complaint(self, view: type[Object], reason: str) -> str:
        return (
            f"cannot forecast from {self._name} without its {view.resource.plural}: {reason}; "
            "save one that has them with 'kubectl kruise dump'"
        )


def wherever_allowed(source: Source, view: type[Object], namespaces: Iterable[str]) -> list[Object]:
    """Those of every namespace, or else of as many of these as may be read."""
    with suppress(Unread):
        return list(source.every(view, None))
    return readable_in(source, view, namespaces)


def readable_in(source: Source, view: type[Object], namespaces: Iterable[str]) -> list[Object]:
    found: list[Object] = []
    for namespace in namespaces:
        with suppress(Unread):
            found += source.every(view, namespace)
    return found
