"""What `release start`, `promote` and `abort` answer with, and the parts that they share.

An order's writes are made one after another, and any prefix of them leaves a state from which it can be given again.
"""

from dataclasses import dataclass

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import merge_diff, patched
from kubectl_kruise.kinds.batchrelease.planner.admission import driver_of
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver
from kubectl_kruise.kinds.batchrelease.view import COMPLETED, BatchRelease
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import Action, merge_patch


@dataclass(frozen=True, slots=True)
class Order:
    actions: tuple[Action, ...]
    # Where things stand once the writes are made, and what happens next.
    outlook: str
    # The release that a controller must now act on, if any.
    pending: BatchRelease | None = None
    warnings: tuple[str, ...] = ()
    # Written only once the user has been told all of the above.
    receipt: Action | None = None


def with_template(workload: Managed, template: Json) -> Managed:
    """The workload with this template and the hold, which must reach the server in one request."""
    edited = workload.raw | {"spec": workload.spec | {"template": template}}
    return type(workload)(patched(edited, workload.hold_patch))


def rewrite(workload: Managed, edited: Managed, reason: str) -> tuple[Action, ...]:
    patch = merge_diff(workload.raw, edited.raw)
    return (merge_patch(workload, patch, reason),) if patch else ()


def refuse_owned(release: BatchRelease) -> None:
    if release.rollout_name:
        message = f"{release} belongs to rollout/{release.rollout_name}, which would overwrite any edit"
        raise UserError(message, remedy="approve or revert through that Rollout; 'status' shows how")


def required_driver(release: BatchRelease, snapshot: Snapshot) -> Driver:
    if driver := driver_of(release, snapshot):
        return driver
    raise UserError(f"{release} names {release.target}, which does not exist", remedy="delete the release")


def already_ending(release: BatchRelease, how: str) -> Order:
    if release.phase == COMPLETED:
        return Order((), f"{release} was already {how}, and is complete")
    return Order((), f"{release} is already being {'deleted' if release.is_deleting else how}", release)


def plan_patch(**fields: object) -> Json:
    return {"spec": {"releasePlan": fields}}
