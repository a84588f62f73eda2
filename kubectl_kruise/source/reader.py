"""Reads objects as views, each kind in the version that its CRD stores, where the server can convert to that."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.discovery import Discovery, Served
from kubectl_kruise.kube.errors import ApiError, KubeError, Unauthorized
from kubectl_kruise.kube.watch import Watch, WatchEvent
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.model.snapshot import Snapshot, View

IMPATIENT_SECONDS = 5
AT_ONCE = 16
_Answer = TypeVar("_Answer")


class Absent(UserError):
    def __init__(self, resource: Resource, name: str) -> None:
        super().__init__(f'{resource.full_name} "{name}" not found')


class NotInstalled(UserError):
    def __init__(self, views: Iterable[type[Object]]) -> None:
        self.names = " or ".join(view.resource.full_name for view in views)
        remedy = "check --context, install OpenKruise, or run 'kubectl kruise install-crds'"
        super().__init__(f"the cluster has no CRD for {self.names}", remedy=remedy)


class Reader:
    def __init__(self, client: Client, kinds: Registry) -> None:
        self.client = client
        self.kinds = kinds
        self._discovery = Discovery()
        self._served: dict[type[Object], Served | None] = {}

    def impatient(self) -> "Reader":
        """For what is only good to have, and must not keep the answer waiting."""
        other = Reader(self.client.with_timeout(IMPATIENT_SECONDS), self.kinds)
        other._discovery, other._served = self._discovery, self._served
        return other

    def locate(self, resource: Resource) -> Served | None:
        return self._discovery.locate(self.client, resource)

    def server_version(self) -> tuple[int, int]:
        return self._discovery.server_version(self.client)

    def versions(self, resource: Resource) -> tuple[str, ...]:
        return self._discovery.versions(self.client, resource)

    def served(self, view: type[Object]) -> Served | None:
        if view not in self._served:
            self._served[view] = self.locate(view.resource)
        return self._served[view]

    def resource(self, view: type[Object]) -> Resource:
        served = self.served(view)
        if served is None:
            raise NotInstalled([view])
        return served.resource

    @property
    def unconverted_versions(self) -> dict[type[Object], tuple[str, ...]]:
        return {view: served.unconverted_versions for view, served in list(self._served.items()) if served}

    @property
    def storage_versions(self) -> dict[type[Object], str]:
        """Of the kinds that are served in several versions."""
        served = list(self._served.items())
        return {view: each.resource.version for view, each in served if each and len(each.versions) > 1}

    def may_serve(self, view: type[Object]) -> bool:
        """False only if the kind is surely not installed. Reading it will tell why it could not be looked up."""
        try:
            return self.served(view) is not None
        except ApiError as error:
            if isinstance(error, Unauthorized):
                raise
            return True

    def watch(
        self, view: type[Object], namespace: str | None, sink: Callable[[WatchEvent], None], name: str = ""
    ) -> Watch:
        """Not yet started."""
        place, only = (self.client, view.resource, namespace), name and f"metadata.name={name}"
        return Watch(*place, sink, field_selector=only, trim=view.trim, locate=lambda: self.resource(view))

    def get(self, view: type[View], namespace: str, name: str) -> View | None:
        raw = self.client.get(self.resource(view), namespace, name)
        return view(view.trim(raw)) if raw else None

    def existing(self, view: type[View], namespace: str, name: str) -> View:
        """Untrimmed, for a command that prints or edits it."""
        if raw := self.client.get(self.resource(view), namespace, name):
            return view(raw)
        raise Absent(view.resource, name)

    def every(self, view: type[View], namespace: str | None, *, selector: str = "", trims: bool = True) -> list[View]:
        """Empty when the kind is not installed."""
        served, trim = self.served(view), view.trim if trims else None
        listing = self.client.list(served.resource, namespace, selector=selector, trim=trim) if served else None
        return [view(raw) for raw in listing.items] if listing else []

    def installed(self, selection: Selection) -> list[type[Managed]]:
        answers = _side_by_side(self.may_serve, selection.kinds)
        kinds = [kind for kind, answer in answers.items() if answer.result()]
        if not kinds:
            raise NotInstalled(selection.kinds)
        return kinds

    def workloads(self, selection: Selection, snapshot: Snapshot) -> list[Managed]:
        """Read the selected workloads into the snapshot. A kind that cannot be listed is unknown, unless all are."""
        kinds = self.installed(selection)
        found: list[Managed] = []
        refusals = []
        for kind, answer in _side_by_side(lambda kind: self._selected(kind, selection), kinds).items():
            try:
                found += answer.result()
            except KubeError as refusal:
                refusals.append(refusal)
                snapshot.unknown[kind] = refusal.why_unknown
        if len(refusals) == len(kinds):
            raise refusals[0]
        for workload in found:
            snapshot.put(workload)
        return selection.in_order(found)

    def fill(
        self, snapshot: Snapshot, views: Iterable[type[Object]], namespace: str | None, *, tolerant: bool = False
    ) -> None:
        """Add every object of these kinds, in this order. If `tolerant`, what cannot be read is recorded as unknown."""
        for view in dict.fromkeys(views):
            try:
                for item in self.every(view, namespace):
                    snapshot.put(item)
            except KubeError as error:
                if not tolerant:
                    raise
                snapshot.unknown[view] = error.why_unknown

    def _selected(self, kind: type[Managed], selection: Selection) -> list[Managed]:
        if not (selection.name and selection.namespace):
            return self.every(kind, selection.namespace, selector=str(selection.selector or ""))
        workload = self.get(kind, selection.namespace, selection.name_of(kind))
        if workload is None:
            raise selection.not_found()
        return [workload]


def _side_by_side(
    ask: Callable[[type[Managed]], _Answer], views: Iterable[type[Managed]]
) -> "dict[type[Managed], Future[_Answer]]":
    pool = ThreadPoolExecutor(AT_ONCE)
    answers = {view: pool.submit(ask, view) for view in views}
    pool.shutdown(wait=False)
    return answers
