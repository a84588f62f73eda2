"""Writes to the API, as data. Each says why it is wanted and what it rests on."""

from dataclasses import dataclass, replace
from enum import Enum

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json, Resource


class Verb(Enum):
    CREATE = "create"
    PATCH = "patch"
    DELETE = "delete"


@dataclass(frozen=True, slots=True)
class Action:
    verb: Verb
    # The object as it was observed or, for a creation, as it is to be.
    target: Object
    reason: str
    patch: Json | None = None
    subresource: str = ""
    is_strategic: bool = False
    # Every patch and delete is tied to the target's UID. A guarded one also fails if the target has changed at all.
    is_guarded: bool = False
    # The exact request body of a creation, where the bytes matter.
    payload: bytes | None = None
    # A later write that admission must be shown to accept, by a dry run, before this one is made.
    dry_run_first: "Action | None" = None
    # What it is meant to do, so that nobody has to work that out from the patch.
    begins_in_place_update: bool = False
    changes_containers: bool = False
    # The UID of an owner that it gives to the target, which is then deleted with that owner.
    new_owner: str = ""

    @property
    def resource(self) -> Resource:
        return self.target.served

    def guarded(self) -> "Action":
        return replace(self, is_guarded=True)

    def with_dry_run(self, later: "Action") -> "Action":
        return replace(self, dry_run_first=later)


@dataclass(frozen=True, slots=True)
class Step:
    """Actions that run in order, and end at the first failure. Steps run side by side."""

    # What backs off when the step fails. Steps that share a subject start with one, and stop together.
    subject: str
    actions: tuple[Action, ...]
    # Recorded on the workload as `Successful<event>` or `Failed<event>`.
    event: str = ""
    announces_success: bool = True
    # The status condition that reports a failure of this step.
    failure_condition: str = ""
    # Each success is counted under this key in `Memory.tallies`.
    tally: str = ""
    # The PVCs that it deletes or leaves to the garbage collector, each with the reason. Each gets an Event.
    lost_pvcs: tuple[tuple[PVC, str], ...] = ()


def create(target: Object, reason: str, *, payload: bytes | None = None) -> Action:
    return Action(Verb.CREATE, target, reason, payload=payload)


def merge_patch(target: Object, patch: Json, reason: str, *, subresource: str = "", guarded: bool = True) -> Action:
    return Action(Verb.PATCH, target, reason, patch, subresource, is_guarded=guarded)


def pod_patch(pod: Object, patch: Json, reason: str, *, subresource: str = "", guarded: bool = False) -> Action:
    """A strategic merge patch. Unguarded by default, since the node rewrites a pod's status at any time."""
    return Action(Verb.PATCH, pod, reason, patch, subresource, is_strategic=True, is_guarded=guarded)


def delete(target: Object, reason: str, *, guarded: bool = False) -> Action:
    return Action(Verb.DELETE, target, reason, is_guarded=guarded)
