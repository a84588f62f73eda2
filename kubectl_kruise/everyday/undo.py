"""Works out what `rollout undo` goes back to."""

from contextlib import suppress
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.common.patches import merge_diff, patched
from kubectl_kruise.edits.rollback import chosen_number, with_template
from kubectl_kruise.everyday.editor import Edit, Editor
from kubectl_kruise.everyday.revisions import revisions_by_number
from kubectl_kruise.kinds.deployment.edits import is_beyond_kubectl, replica_set_to_restore, restored_from
from kubectl_kruise.kinds.deployment.view import ReplicaSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.edits import workload_stub
from kubectl_kruise.kinds.sidecarset.revisions import recorded, restored, undo_caveats
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.resources import DEPLOYMENTS, ROLLOUTS, SIDECARSETS, Json, qualified_name
from kubectl_kruise.model.template import revision_data
from kubectl_kruise.planner.revisions import template_in
from kubectl_kruise.source.members import controlled_by


class Rollback(NamedTuple):
    live: Json
    number: int
    # None if it is at that revision already.
    edit: Edit | None = None
    template: Json | None = None


class Undo:
    """Revision 0 means the one before the newest."""

    def __init__(self, editor: Editor, revision: int) -> None:
        self._editor, self._reader, self._wanted = editor, editor.reader, revision
        self._done: set[tuple[str, str]] = set()

    def of(self, item: Json) -> Rollback | str | None:
        """A name is that of a workload which is left to kubectl. None if this one has been seen before."""
        if KINDS.resource_of(item) == SIDECARSETS:
            return self._of_sidecars(item)
        namespace, is_rollout = item["metadata"]["namespace"], KINDS.resource_of(item) == ROLLOUTS
        subject = workload_stub(item) if is_rollout else item
        name, resource = qualified_name(subject), KINDS.resource_of(subject)
        # Named twice, directly and through its Rollout, it would be rolled back and then forward again.
        if (namespace, name) in self._done:
            return None
        self._done.add((namespace, name))
        if not (resource and KINDS.has_template(resource)):
            return name
        view = KINDS[resource].view
        live = self._reader.existing(view, namespace, subject["metadata"]["name"]).raw if is_rollout else item
        self._editor.warn_of_owners(live, repr(KINDS.wrapped(item)) if is_rollout else "")
        return self._of_template(live) if not resource.is_built_in or is_beyond_kubectl(live) else name

    def _of_sidecars(self, item: Json) -> Rollback:
        owned, present = revisions_by_number(self._reader, item), recorded(item["spec"])
        # A change that kruise-manager has yet to record is the one to take back.
        unrecorded = 0 if any(each.template == present for each in owned.values()) else max(owned, default=0)
        chosen = owned[chosen_number(list(owned), self._wanted or unrecorded)]
        if chosen.template == present:
            return Rollback(item, chosen.number)

        def edit(live: Json) -> Json:
            if recorded(live["spec"]) != present:
                raise _overtaken(f"the sidecars of {qualified_name(item)} have")
            return restored(live, template_in(chosen), chosen)

        for caveat in undo_caveats(item, chosen):
            self._editor.warn(caveat)
        return Rollback(item, chosen.number, edit)

    def _of_template(self, item: Json) -> Rollback:
        edited = (self._from_replica_sets if KINDS.resource_of(item) == DEPLOYMENTS else self._from_revisions)(item)
        if edited is None:
            return Rollback(item, self._wanted)

        def edit(live: Json) -> Json:
            # "The one before" would now mean another revision than the user had in mind.
            if live["spec"]["template"] != item["spec"]["template"]:
                raise _overtaken(f"the template of {qualified_name(item)} has")
            return dict(patched(live, merge_diff(item, edited)))

        return Rollback(item, self._wanted, edit, edited["spec"]["template"])

    def _from_revisions(self, workload: Json) -> Json | None:
        owned = revisions_by_number(self._reader, workload)
        chosen = owned[chosen_number(list(owned), self._wanted)]
        # A template that is too broken to encode is the best reason of all to go back.
        with suppress(InvalidField):
            present = revision_data(workload["spec"]["template"], NEWEST_VERSION)
            if chosen.holds(present, NEWEST_VERSION):
                return None
            if not self._wanted and not any(each.holds(present, NEWEST_VERSION) for each in owned.values()):
                skips = f"so this skips revision {max(owned)}; see --to-revision"
                self._editor.warn(f"the present template has no revision yet, {skips}")
        return with_template(workload, template_in(chosen))

    def _from_replica_sets(self, deployment: Json) -> Json | None:
        replica_sets = [each.raw for each in controlled_by(self._reader, deployment, ReplicaSet)]
        edited = restored_from(deployment, replica_set_to_restore(deployment, replica_sets, self._wanted))
        return None if edited["spec"] == deployment["spec"] else edited


def _overtaken(what: str) -> UserError:
    return UserError(f"{what} just changed", remedy="look at it again")
