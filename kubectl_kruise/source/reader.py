"""Reads objects as views, each kind in the version that its CRD stores, where the server can convert to that."""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from typing import TypeVar

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.background import Answers, start
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.discovery import Discovery, Served, last_located
from kubectl_kruise.kube.errors import ApiError, Forbidden, KubeError, Unauthorized
from kubectl_kruise.kube.watch import Watch, WatchEvent
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.model.snapshot import Snapshot, View

IMPATIENT_SECONDS = 5
AT_ONCE = 32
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
        self._answers: Answers | None = None

    def impatient(self) -> "Reader":
        """For what is only good to have, and must not keep the answer waiting."""
        other = copy(self)
        other.client = self.client.with_timeout(IMPATIENT_SECONDS)
        return other

    def remembering(self, *, afresh: bool = False) -> "Reader":
        """For one look at the cluster. It makes each request once, so a read can be started before it is needed.

        What it gives can be as old as the look, so it is not for retries, or for the read before a deletion.
        """
        other = copy(self)
        other._answers = Answers() if afresh or not self._answers else self._answers
        return other

    def once(self, question: Hashable, ask: Callable[[], _Answer]) -> _Answer:
        """A reader that is `remembering` asks only the first time."""
        return self._answers.once(question, ask, is_patient=self.client.is_patient) if self._answers else ask()

    def locate(self, resource: Resource) -> Served | None:
        return self._discovery.locate(self.client, resource)

    def server_version(self) -> tuple[int, int]:
        return self._discovery.server_version(self.client)

    def versions(self, resource: Resource) -> tuple[str, ...]:
        return self._discovery.versions(self.client, resource)

    def resource_of_kind(self, api_version: str, kind: str) -> Resource | None:
        return self._discovery.resource_of_kind(self.client, api_version, kind)

    def served(self, view: type[Object]) -> Served | None:
        if view not in self._served:
            self._served[view] = self.locate(view.resource)
        return self._served[view]

    def resource(self, view: type[Object]) -> Resource:
        served = self.served(view)
        if served is None:
            raise NotInstalled([view])
        return served.resource

    def through(self, view: type[Object], read: Callable[[Client, Resource], _Answer]) -> _Answer | None:
        """Makes a read in the right version. None if the kind is not installed.

        The read starts in the version that an earlier command found, and counts only once the server confirms that.
        """
        is_known = view in self._served or view.resource.is_built_in
        guess = None if is_known else last_located(self.client, view.resource)
        warnings: list[str] = []
        early = start(read, self.client.with_warnings_to(warnings.append), guess) if guess else None
        if (served := self.served(view)) is None:
            return None
        if early is None or served.resource != guess:
            return read(self.client, served.resource)
        answer = early.result()
        for text in warnings:
            self.client.warn(text)
        return answer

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

    def get(self, view: type[View], namespace: str, name: str, *, trims: bool = True) -> View | None:
        def read(client: Client, resource: Resource) -> View | None:
            raw = client.get(resource, namespace, name)
            return view(view.trim(raw) if trims else raw) if raw else None

        found = self._read(view, namespace, (name, trims), read)
        if found is None and not self.served(view):
            raise NotInstalled([view])
        return found

    def existing(self, view: type[View], namespace: str, name: str) -> View:
        """Untrimmed, for a command that prints or edits it."""
        if found := self.get(view, namespace, name, trims=False):
            return found
        raise Absent(view.resource, name)

    def every(
        self,
        view: type[View],
        namespace: str | None,
        *,
        selector: str = "",
        field_selector: str = "",
        trims: bool = True,
        metadata_only: bool = False,
    ) -> list[View]:
        """Empty when the kind is not installed."""

        def read(client: Client, resource: Resource) -> list[View]:
            listing = client.list(
                resource,
                namespace,
                selector=selector,
                field_selector=field_selector,
                trim=view.trim if trims else None,
                metadata_only=metadata_only,
            )
            return [view(raw) for raw in listing.items]

        return [*(self._read(view, namespace, (selector, field_selector, trims, metadata_only), read) or ())]

    def installed(self, selection: Selection) -> list[type[Managed]]:
        answers = {kind: start(self.may_serve, kind) for kind in selection.kinds}
        kinds = [kind for kind, answer in answers.items() if answer.result()]
        if not kinds:
            raise NotInstalled(selection.kinds)
        return kinds

    def settled(self, selection: Selection) -> Selection:
        """Not for a command that writes: an old script must not reach another object when its own is gone."""
        look = self.remembering()

        def has_name(kind: type[Managed]) -> bool | None:
            try:
                return bool(look.get(kind, selection.namespace or "", selection.name))
            except NotInstalled:
                return False
            except Forbidden:
                return None

        if selection.other_kinds and not selection.whole_kind and has_name(selection.kinds[0]) is False:
            for kind in selection.other_kinds:
                start(has_name, kind)
        return selection.settled(has_name)

    def workloads(self, selection: Selection, snapshot: Snapshot) -> list[Managed]:
        """Read the selected workloads into the snapshot. A kind that cannot be listed is unknown, unless all are."""
        answers = {kind: start(self._selected, kind, selection) for kind in selection.kinds}
        kinds = self.installed(selection)
        found: list[Managed] = []
        refusals = []
        for kind in kinds:
            try:
                found += answers[kind].result()
            except KubeError as refusal:
                refusals.append(refusal)
                snapshot.unknown[kind] = refusal.why_unknown
        if len(refusals) == len(kinds):
            raise refusals[0]
        for workload in found:
            snapshot.put(workload)
        return selection.in_order(found)

    def _selected(self, kind: type[Managed], selection: Selection) -> list[Managed]:
        if not (selection.name and selection.namespace):
            return self.every(kind, selection.namespace, selector=str(selection.selector or ""))
        workload = self.get(kind, selection.namespace, selection.name_of(kind))
        if workload is None:
            raise selection.not_found()
        return [workload]

    def _read(
        self, view: type[Object], namespace: str | None, rest: Hashable, read: Callable[[Client, Resource], _Answer]
    ) -> _Answer | None:
        question: tuple[object, ...] = view, namespace if view.resource.namespaced else None, rest
        return self.once(question, lambda: self.through(view, read))
