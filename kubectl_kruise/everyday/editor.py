"""Changes raw objects by guarded writes, after the warnings. Each is written in the version that it was read in."""

from collections.abc import Callable

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import merge_diff, patched
from kubectl_kruise.kinds.batchrelease.hold import with_hold_kept
from kubectl_kruise.kinds.deployment.edits import is_under_release
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.view import releasing_rollout
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.errors import UnknownOutcome
from kubectl_kruise.kube.guarded import write_guarded
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import UNITED_DEPLOYMENTS, Json, qualified_name
from kubectl_kruise.simulate.forecast import Change
from kubectl_kruise.source.forecast import read_ahead_of_change, workload_view
from kubectl_kruise.source.loss_warning import loss_warning, unchecked
from kubectl_kruise.source.owner_warning import owner_warnings
from kubectl_kruise.source.reader import Reader

Edit = Callable[[Json], Json]


class Editor:
    def __init__(self, reader: Reader, warn: Callable[[str], None]) -> None:
        self.reader, self.warn = reader, warn
        self._announced: set[tuple[str, int]] = set()
        self._last_look: tuple[tuple[str, int], Reader] | None = None

    def change(self, live: Json, edit: Edit, dry_run: str = "", subresource: str = "") -> Json:
        """Write what `edit` makes of the object. If somebody else writes first, start again from their result."""
        unused = [live]

        def attempt() -> Json:
            fresh = unused.pop() if unused else self._again(live)
            edited = self._safeguarded(fresh, edit(fresh))
            patch = merge_diff(fresh, edited)
            if not patch or dry_run == "client":
                return edited
            return self._patch(fresh, patch, dry_run == "server", subresource)

        return write_guarded(attempt, remedy="it keeps changing, so nothing was written; try again")

    def _safeguarded(self, live: Json, edited: Json) -> Json:
        """Every change to a workload passes here: a release keeps its hold, and lost PVCs are announced."""
        if edited.get("spec") == live.get("spec"):
            return edited
        held, item = with_hold_kept(live, edited), KINDS.wrapped(live)
        # A forecast takes long enough to lose every race against a controller's status writes, so once must do.
        if (item.uid, item.generation) not in self._announced:
            self._announced.add((item.uid, item.generation))
            # A Rollout is named in the warning of a workload's owners.
            if held != edited and not releasing_rollout(item):
                self.warn(f"a release controls {qualified_name(live)}, so the new template is held back from its pods")
            self.warn_of_loss(live, held)
        return held

    def warn_of_owners(self, live: Json, named: str = "") -> None:
        """Before a change to its template. `named` is the owner through which the user has reached it."""
        if KINDS.has_template((item := KINDS.wrapped(live)).resource):
            # `_safeguarded` says what a release does with the change itself.
            for warning in owner_warnings(self._look_at(live), item, named, is_hold_told=is_under_release(live)):
                self.warn(warning)

    def warn_of_loss(self, live: Json, edited: Json) -> None:
        if live.get("spec") == edited.get("spec"):
            return
        if view := workload_view(live, KINDS):
            self.warn_of(Change(view(live), view(edited)))
        elif KINDS.resource_of(live) == UNITED_DEPLOYMENTS and _has_pvcs(live):
            self.warn(unchecked(f"this change to {qualified_name(live)}", "a UnitedDeployment cannot be forecast"))

    def warn_of(self, change: Change) -> None:
        if warning := change.live and loss_warning(self._look_at(change.live.raw), change):
            self.warn(warning)

    def _look_at(self, live: Json) -> Reader:
        """The warnings of one change share their reads, which all start at once. No write rests on them."""
        item = KINDS.wrapped(live)
        if not self._last_look or self._last_look[0] != (item.uid, item.generation):
            look = self.reader.remembering()
            self._last_look = (item.uid, item.generation), look
            if (view := workload_view(live, KINDS)) and item.spec.get("volumeClaimTemplates"):
                read_ahead_of_change(look, view(live))
            elif view and view.keeps_pvcs_without_templates:
                start(look.every, PVC, item.namespace)
        return self._last_look[1]

    def _patch(self, live: Json, patch: Json, dry_run: bool, subresource: str) -> Json:
        item = KINDS.wrapped(live)
        guarded = patched(patch, {"metadata": {"resourceVersion": item.resource_version}})
        try:
            place = item.served, item.namespace, item.name
            return self.reader.client.patch(*place, guarded, subresource=subresource, dry_run=dry_run)
        except UnknownOutcome:
            fresh = self._again(live)
            if patched(fresh, patch) != fresh:
                raise
            return fresh

    def _again(self, live: Json) -> Json:
        item = KINDS.wrapped(live)
        fresh = self.reader.existing(type(item), item.namespace, item.name)
        if fresh.uid != item.uid:
            raise UserError(f'"{item.name}" was deleted and created again', remedy="look at it, and try again")
        return fresh.raw


def _has_pvcs(united_deployment: Json) -> bool:
    templates = (united_deployment.get("spec") or {}).get("template") or {}
    return any(((each or {}).get("spec") or {}).get("volumeClaimTemplates") for each in templates.values())
