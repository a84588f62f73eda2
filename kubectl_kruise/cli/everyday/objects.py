"""Reads and guarded writes of raw objects. Each is written in the version that it was read in."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from kubectl_kruise.cli.everyday.targets import Target
from kubectl_kruise.cli.output import warn
from kubectl_kruise.cli.session import Session
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import merge_diff, patched
from kubectl_kruise.kinds.batchrelease.hold import with_hold_kept
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import UNITED_DEPLOYMENTS, Json, Resource, qualified_name

if TYPE_CHECKING:
    from kubectl_kruise.simulate.forecast import Change
    from kubectl_kruise.source.reader import Reader


class Absent(UserError):
    def __init__(self, resource: Resource, name: str) -> None:
        super().__init__(f'{resource.full_name} "{name}" not found')


class Objects:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._announced: set[tuple[str, int]] = set()

    @cached_property
    def reader(self) -> "Reader":
        from kubectl_kruise.source.reader import Reader

        return Reader(self._session.client, KINDS)

    def installed(self, resource: Resource) -> Resource | None:
        served = self.reader.locate(resource)
        return served.resource if served else None

    def stored(self, resource: Resource) -> Resource:
        if found := self.installed(resource):
            return found
        problem = f'the server doesn\'t have a resource type "{resource.full_name}"'
        raise UserError(problem, remedy="check --context, and that its CRD is installed")

    def get(self, resource: Resource, name: str, namespace: str = "") -> Json:
        found = self._session.client.get(self.stored(resource), namespace or self._session.namespace, name)
        if found is None:
            raise Absent(resource, name)
        return found

    def matching(self, target: Target, selector: str = "") -> list[Json]:
        if target.name:
            return [self.get(target.resource, target.name, target.namespace)]
        namespace = target.namespace or self._session.namespace
        return self._session.client.list(self.stored(target.resource), namespace, selector=selector).items

    def selected_by(self, owner: Json, resource: Resource) -> list[Json]:
        from kubectl_kruise.model.selectors import Selector

        selector = Selector.from_json(owner.get("spec", {}).get("selector") or {}, "spec.selector")
        return self.matching(Target(resource, namespace=owner["metadata"]["namespace"]), str(selector))

    def controlled_by(self, owner: Json, resource: Resource) -> list[Json]:
        uid = owner["metadata"]["uid"]
        return [each for each in self.selected_by(owner, resource) if Object(each).controller_uid == uid]

    @contextmanager
    def watching(self, resource: Resource, name: str) -> Iterator[Callable[[float], None]]:
        """Gives a function that waits, at most so many seconds, until the object has changed since its last call."""
        from kubectl_kruise.kube.watch import Watch

        changed = threading.Event()

        def wait(seconds: float) -> None:
            changed.wait(seconds)
            changed.clear()

        place = self._session.client, self.stored(resource), self._session.namespace
        watch = Watch(*place, lambda _: changed.set(), field_selector=f"metadata.name={name}")
        watch.start()
        try:
            yield wait
        finally:
            watch.stop()

    def change(self, live: Json, edit: Callable[[Json], Json], dry_run: str = "", subresource: str = "") -> Json:
        """Write what `edit` makes of the object. If somebody else writes first, start again from their result."""
        from kubectl_kruise.kube.guarded import write_guarded

        unused = [live]

        def attempt() -> Json:
            fresh = unused.pop() if unused else self._again(live)
            edited = self.safeguarded(fresh, edit(fresh))
            patch = merge_diff(fresh, edited)
            if not patch or dry_run == "client":
                return edited
            return self._patch(fresh, patch, dry_run == "server", subresource)

        return write_guarded(attempt, remedy="it keeps changing, so nothing was written; try again")

    def safeguarded(self, live: Json, edited: Json) -> Json:
        """Every change to a workload passes here: a release keeps its hold, and lost PVCs are announced."""
        from kubectl_kruise.kinds.rollout.view import releasing_rollout

        if edited.get("spec") == live.get("spec"):
            return edited
        held = with_hold_kept(live, edited)
        # A forecast takes long enough to lose every race against a controller's status writes, so once must do.
        spec_identity = live["metadata"]["uid"], live["metadata"].get("generation", 0)
        if spec_identity not in self._announced:
            self._announced.add(spec_identity)
            # A Rollout is named in the warning of a workload's owners.
            if held != edited and not releasing_rollout(Object(live)):
                warn(f"a release controls {qualified_name(live)}, so the new template is held back from its pods")
            self.warn_of_loss(live, held)
        return held

    def warn_of_loss(self, live: Json, edited: Json) -> None:
        from kubectl_kruise.simulate.forecast import Change
        from kubectl_kruise.source.forecast import workload_view

        if live.get("spec") == edited.get("spec"):
            return
        if view := workload_view(live, KINDS):
            self.warn_of(Change(view(live), view(edited)))
        elif KINDS.resource_of(live) == UNITED_DEPLOYMENTS and _has_pvcs(live):
            self.warn_unchecked(f"this change to {qualified_name(live)}", "a UnitedDeployment cannot be forecast")

    def warn_of(self, change: "Change") -> None:
        from kubectl_kruise.source.loss_warning import loss_warning

        if warning := loss_warning(self.reader, change):
            warn(warning)

    def warn_unchecked(self, subject: str, cause: object) -> None:
        from kubectl_kruise.source.loss_warning import unchecked

        warn(unchecked(subject, cause))

    def _patch(self, live: Json, patch: Json, dry_run: bool, subresource: str) -> Json:
        from kubectl_kruise.kube.errors import UnknownOutcome

        metadata = live["metadata"]
        guarded = patched(patch, {"metadata": {"resourceVersion": metadata["resourceVersion"]}})
        place = known_resource(live).at(live["apiVersion"]), metadata.get("namespace"), metadata["name"]
        try:
            return self._session.client.patch(*place, guarded, subresource=subresource, dry_run=dry_run)
        except UnknownOutcome:
            fresh = self._again(live)
            if patched(fresh, patch) != fresh:
                raise
            return fresh

    def _again(self, live: Json) -> Json:
        metadata = live["metadata"]
        fresh = self.get(known_resource(live), metadata["name"], metadata.get("namespace", ""))
        if fresh["metadata"]["uid"] != metadata["uid"]:
            raise UserError(f'"{metadata["name"]}" was deleted and created again', remedy="look at it, and try again")
        return fresh


def _has_pvcs(united_deployment: Json) -> bool:
    templates = (united_deployment.get("spec") or {}).get("template") or {}
    return any(((each or {}).get("spec") or {}).get("volumeClaimTemplates") for each in templates.values())


def known_resource(item: Json) -> Resource:
    resource = KINDS.resource_of(item)
    assert resource
    return resource
