"""What `release promote` and `release abort` write.

An order's writes are made one after another, and any prefix of them leaves a state from which it can be given again.
"""

from dataclasses import dataclass

from kubectl_kruise.model.errors import UserError
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.patches import merge_diff, patched
from kubectl_kruise.model.release.batchrelease import (
    ABORTED_ANNOTATION,
    COMPLETED,
    PROGRESSING,
    RELEASED_FROM_ANNOTATION,
    UNREPORTED_ANNOTATION,
    BatchRelease,
    claiming_release,
    releases_of,
)
from kubectl_kruise.model.release.hold import hold_patch
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.statefulset import StatefulSet
from kubectl_kruise.model.text import counted
from kubectl_kruise.planner.actions import Action, merge_patch
from kubectl_kruise.planner.release.admission import admit, course_of, rival_of
from kubectl_kruise.planner.release.course import Course, batch_name, is_at
from kubectl_kruise.planner.release.origins import Origin, origins_of, stable_origin
from kubectl_kruise.planner.release.passes import describe_other_revision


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


def release_of(workload: Managed, snapshot: Snapshot) -> BatchRelease | None:
    """The one that is under way, or else the last that was."""
    releases = releases_of(workload, snapshot)
    running = (each for each in releases if each.phase != COMPLETED and not rival_of(each, workload, snapshot))
    claimant = claiming_release(workload, snapshot)
    if claimant and claimant.phase != COMPLETED and claimant in releases:
        return claimant
    return next(running, releases[-1] if releases else None)


def with_template(workload: Managed, template: Json) -> Managed:
    """The workload with this template and the hold, which must reach the server in one request."""
    edited = workload.raw | {"spec": workload.spec | {"template": template}}
    return type(workload)(patched(edited, hold_patch(workload.raw)))


def rewrite(workload: Managed, edited: Managed, reason: str) -> tuple[Action, ...]:
    patch = merge_diff(workload.raw, edited.raw)
    return (merge_patch(workload, patch, reason),) if patch else ()


def refuse_owned(release: BatchRelease) -> None:
    if release.rollout_name:
        message = f"{release} belongs to rollout/{release.rollout_name}, which would overwrite any edit"
        raise UserError(message, remedy="approve or revert through that Rollout; 'status' shows how")


def next_batch(release: BatchRelease) -> int:
    """The index of the batch that a promotion opens. One past the last stands for the end of the release."""
    last_open = release.plan.last_open
    return len(release.plan.batches) if last_open is None else last_open + 1


def intended_batch(release: BatchRelease) -> int:
    """What a promotion that names no batch means: the next, unless the last was killed before it could report."""
    following = next_batch(release)
    return following - 1 if release.annotations.get(UNREPORTED_ANNOTATION) == str(following) else following


def promote(release: BatchRelease, snapshot: Snapshot, index: int, *, is_forced: bool) -> Order:
    refuse_owned(release)
    if release.is_aborted:
        raise UserError(f"{release} was aborted", remedy="begin another with 'kubectl kruise release start'")
    count = len(release.plan.batches)
    if not 0 <= index <= count:
        raise UserError(f"{release} has no batch {index + 1}", remedy=f"give --to a number up to {count}, or 'end'")
    if release.is_ending:
        return _already_ending(release, "finished")
    course = _course(release, snapshot)
    admit(course)
    receipt = merge_patch(release, _unreported(None), "the promotion was reported", guarded=False)
    if index < next_batch(release):
        outlook = f"{batch_name(release, index)} of {release} is already open"
        if index != intended_batch(release):
            return Order((), outlook, release)
        return Order((), f"{outlook}: an interrupted promote opened it; promote again to go on", release, (), receipt)
    # Forcing must not let a template through that no batch has tried.
    if course.has_other_revision:
        raise UserError(describe_other_revision(course))
    if not is_forced and (objection := _objection(course, index)):
        raise UserError(objection, remedy=f"see 'kubectl kruise status {release}', or go on regardless with --force")
    if index == count:
        finish = merge_patch(release, _plan_patch(batchPartition=None), "finish the release")
        return Order((finish,), f"{course.workload} will be let go, with every pod on the new template", release)
    patch = _plan_patch(batchPartition=index) | _unreported(str(index + 1))
    outlook = f"{course.workload} will go on to {counted(course.wanted(index), 'updated pod')}, and wait there"
    return Order((merge_patch(release, patch, f"open {batch_name(release, index)}"),), outlook, release, (), receipt)


def _unreported(number: str | None) -> Json:
    return {"metadata": {"annotations": {UNREPORTED_ANNOTATION: number}}}


def _objection(course: Course, index: int) -> str:
    release, last_open = course.release, next_batch(course.release) - 1
    if index > last_open + 1:
        return f"that would skip {batch_name(release, last_open + 1)}"
    if release.phase != PROGRESSING or release.status.get("observedRolloutID", "") != release.plan.rollout_id:
        shortfall = "no controller has begun it"
    elif course.unsettled:
        shortfall = f"the controller of {course.unsettled} has yet to act"
    else:
        shortfall = course.shortfall(last_open)
    return shortfall and f"{batch_name(release, last_open)} is open, and is not ready: {shortfall}"


def abort(release: BatchRelease, snapshot: Snapshot, manager: Manager) -> Order:
    refuse_owned(release)
    if release.is_ending:
        if release.is_aborted:
            return _already_ending(release, "aborted")
        remedy = "go back with a new release of the old template, or at once with 'kubectl kruise rollout undo'"
        raise UserError(f"{release} is already over, or ending", remedy=remedy)
    course = _course(release, snapshot)
    workload = course.workload
    if not course.is_claimed:
        admit(course)
    origin = _origin(release, workload, origins_of(workload, snapshot, manager))
    # Noted first: once the template is back, the pods no longer tell which of the two was the old one.
    noted = {ABORTED_ANNOTATION: "true", RELEASED_FROM_ANNOTATION: origin.name}
    note = merge_patch(release, {"metadata": {"annotations": noted}}, f"mark it as aborted, back to {origin.name}")
    restoration = rewrite(workload, with_template(workload, origin.template), f"restore the template of {origin.name}")
    ending = _plan_patch(batchPartition=None, finalizingPolicy="Immediate")
    actions = (
        *(() if noted.items() <= release.annotations.items() else (note,)),
        *(() if origin.is_present else restoration),
        merge_patch(release, ending, "let go, now that the old template is back", guarded=False),
    )
    outlook = f"{workload} will be let go, with every pod on {origin.name}"
    return Order(actions, outlook, release, _blockers(course, origin))


def _blockers(course: Course, origin: Origin) -> tuple[str, ...]:
    """OrderedReady updates no pod while one is down, not even that one."""
    workload = course.workload
    if not isinstance(workload, StatefulSet) or workload.spec.get("podManagementPolicy") == "Parallel":
        return ()
    return tuple(
        f"{pod} is not ready, and under OrderedReady no pod goes back until it is: once the abort has been carried "
        f"out, replace it with 'kubectl delete pod {pod.name} -n {pod.namespace}'"
        for pod in course.pods
        if not (pod.is_ready or is_at(pod, origin.name))
    )


def _origin(release: BatchRelease, workload: Managed, origins: list[Origin]) -> Origin:
    name = release.annotations.get(RELEASED_FROM_ANNOTATION) or release.status.get("stableRevision") or ""
    # A Rollout's stable revision of a Deployment is only the hash that ends the ReplicaSet's name.
    named = (each for each in origins if each.name == name or each.name.endswith(f"-{name}"))
    if origin := next(named, None) if name else stable_origin(origins, ""):
        return origin
    raise UserError(
        f"the template that {workload} had before {release} is no longer stored" + (name and f" ({name})"),
        remedy="release the old manifest with 'kubectl kruise release start --restart -f MANIFEST'",
    )


def _course(release: BatchRelease, snapshot: Snapshot) -> Course:
    if course := course_of(release, snapshot):
        return course
    raise UserError(f"{release} names {release.target}, which does not exist", remedy="delete the release")


def _already_ending(release: BatchRelease, how: str) -> Order:
    if release.phase == COMPLETED:
        return Order((), f"{release} was already {how}, and is complete")
    return Order((), f"{release} is already being {'deleted' if release.is_deleting else how}", release)


def _plan_patch(**fields: object) -> Json:
    return {"spec": {"releasePlan": fields}}
