"""What `release start` writes: the template together with the hold, and then the release."""

from dataclasses import dataclass
from hashlib import sha256
from itertools import count

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.text import counted
from kubectl_kruise.kinds.batchrelease.plan import RollingStyle, refuse_decrease
from kubectl_kruise.kinds.batchrelease.planner.admission import DRIVERS, driver_type, release_of
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver
from kubectl_kruise.kinds.batchrelease.planner.orders import Order, refuse_owned, rewrite, with_template
from kubectl_kruise.kinds.batchrelease.planner.origins import origins_of, pods_of, stable_origin
from kubectl_kruise.kinds.batchrelease.references import Reference, aimed_at
from kubectl_kruise.kinds.batchrelease.view import (
    CLEANS_UP_ANNOTATION,
    COMPLETED,
    FINALIZER,
    RELEASED_FROM_ANNOTATION,
    TEMPLATE_ANNOTATION,
    BatchRelease,
)
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.resources import BATCH_RELEASES, Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import Action, create, delete, merge_patch

_LONGEST_STEM = 240


@dataclass(frozen=True, slots=True)
class ReleaseRequest:
    batches: tuple[IntOrPercent, ...]
    # None picks the usual one for the kind.
    style: RollingStyle | None
    failure_threshold: IntOrPercent | None
    rollout_id: str
    # Whether a release that is under way is to begin again, with this template and these batches.
    restarts: bool = False


def order_start(
    workload: Managed, template: Json, request: ReleaseRequest, snapshot: Snapshot, manager: Manager
) -> Order:
    earlier = release_of(workload, snapshot)
    running = earlier if earlier and earlier.phase != COMPLETED else None
    _refuse_taken(workload, running, snapshot)
    edited = with_template(workload, template)
    edited.validate(manager)
    origins = origins_of(edited, snapshot, manager)
    stable = stable_origin(origins, workload.status.get("currentRevision") or "")
    is_changed = template != workload.spec.get("template")
    release = _new_release(edited, request, running, stable.name if stable else "", snapshot)
    driver = _checked_driver(release, workload, snapshot)
    # Holding again what a release has opened could revert its pods.
    hold = rewrite(workload, edited, "set the template, and hold every pod on the old one")
    if running:
        return _start_again(driver, running, hold if is_changed else (), request)
    pods = pods_of(workload, snapshot)
    if len(pods) == sum(each.pods for each in origins if each.is_present):
        if pods and not is_changed:
            return Order((), f"every pod of {workload} already runs this template, so there is nothing to release")
        message = f"{workload} has no pod on another template, so there is nothing to release in batches"
        raise UserError(message, remedy="apply the change directly")
    warnings = () if stable else ("the old template is not stored, so 'release abort' cannot restore it",)
    record = snapshot.get(BatchRelease, workload.namespace, release.name)
    creation = create(release, f"release {workload} in batches of {', '.join(map(str, request.batches))}")
    return Order((*_removal(record), *hold, creation), _outlook(driver), release, warnings)


def _refuse_taken(workload: Managed, running: BatchRelease | None, snapshot: Snapshot) -> None:
    if workload.is_deleting:
        raise UserError(f"{workload} is being deleted")
    for rollout in aimed_at(KruiseRollout, snapshot, workload.namespace, Reference.to(workload)):
        if rollout.is_enabled:
            message = f"{workload} is released by {rollout}"
            raise UserError(message, remedy="change its template, and Kruise Rollouts does the rest")
    if running:
        refuse_owned(running)
        if running.is_ending:
            remedy = f"let it complete, with 'kubectl kruise reconcile {running} --until-settled'"
            raise UserError(f"the last release of {workload} is still ending", remedy=remedy)


def _checked_driver(release: BatchRelease, workload: Managed, snapshot: Snapshot) -> Driver:
    try:
        driver = driver_type(release)(release, workload, snapshot)
    except InvalidField as refusal:
        raise UserError(refusal.problem, remedy=refusal.remedy) from refusal
    if driver.style is not release.style:
        raise UserError(f"{release.style} style is only for a Deployment", remedy="leave --style out")
    if driver.obstacle:
        raise UserError(f"{workload} cannot take a {driver.style} release: {driver.obstacle}")
    refuse_decrease(release.plan.batches, "--batches", driver.desired)
    return driver


def _start_again(driver: Driver, running: BatchRelease, hold: tuple[Action, ...], request: ReleaseRequest) -> Order:
    wanted = driver.release
    digest = wanted.annotations[TEMPLATE_ANNOTATION]
    is_same_plan = all(
        running.plan_fields.raw.get(key) == wanted.plan_fields.raw.get(key) for key in ("batches", "failureThreshold")
    )
    is_same_style = driver_type(running) is type(driver)
    if is_same_plan and is_same_style and running.annotations.get(TEMPLATE_ANNOTATION) == digest and not hold:
        return Order((), f"{running} is already releasing this template in these batches", running)
    if not (request.restarts and is_same_style) or running.is_aborted:
        again = "" if running.is_aborted or not is_same_style else ", or begin it again with --restart"
        raise UserError(
            f"{driver.workload} is already being released by {running}", remedy=f"promote or abort that release{again}"
        )
    plan = {"failureThreshold": None, **wanted.plan_fields.raw}
    patch = {"metadata": {"annotations": {TEMPLATE_ANNOTATION: digest}}, "spec": {"releasePlan": plan}}
    return Order((*hold, merge_patch(running, patch, "begin again at the first batch")), _outlook(driver), running)


def _outlook(driver: Driver) -> str:
    pods, total = counted(driver.wanted(0), "pod"), driver.desired
    first = (
        f"update {pods} of {total}" if driver.style is RollingStyle.PARTITION else f"run {pods} beside the {total} old"
    )
    return f"the first batch will {first}, and then wait for 'kubectl kruise release promote {driver.workload}'"


def _new_release(
    edited: Managed, request: ReleaseRequest, running: BatchRelease | None, stable: str, snapshot: Snapshot
) -> BatchRelease:
    target = Reference.to(edited)
    style = request.style or (driver_type(running) if running else DRIVERS[target.group, target.kind][0]).style
    plan = {
        "batches": [{"canaryReplicas": batch.written} for batch in request.batches],
        "batchPartition": 0,
        "rolloutID": request.rollout_id,
        **({"failureThreshold": request.failure_threshold.written} if request.failure_threshold else {}),
        "finalizingPolicy": "WaitResume",
        "rollingStyle": style.value,
        "enableExtraWorkloadForCanary": style is RollingStyle.CANARY,
    }
    annotations = {
        CLEANS_UP_ANNOTATION: "true",
        TEMPLATE_ANNOTATION: sha256(go_json(edited.spec["template"])).hexdigest()[:12],
        **({RELEASED_FROM_ANNOTATION: stable} if stable else {}),
    }
    metadata = {"name": _free_name(edited, snapshot), "namespace": edited.namespace, "annotations": annotations}
    reference = {"apiVersion": edited.served.api_version, "kind": target.kind, "name": target.name}
    header = {"apiVersion": BATCH_RELEASES.api_version, "kind": BATCH_RELEASES.kind}
    return BatchRelease(header | {"metadata": metadata, "spec": {"workloadRef": reference, "releasePlan": plan}})


def _free_name(workload: Managed, snapshot: Snapshot) -> str:
    """Two starts at once pick the same name, so that only one of them creates a release."""

    def is_free(name: str) -> bool:
        holder = snapshot.get(BatchRelease, workload.namespace, name)
        if holder is None:
            return True
        is_our_record = holder.phase == COMPLETED and CLEANS_UP_ANNOTATION in holder.annotations
        return is_our_record and holder.target == Reference.to(workload)

    names = (f"{workload.name[:_LONGEST_STEM]}-{number}" if number > 1 else workload.name for number in count(1))
    return next(filter(is_free, names))


def _removal(record: BatchRelease | None) -> tuple[Action, ...]:
    if record is None:
        return ()
    reason = "it is complete, and makes way for the new release"
    kept = [name for name in record.finalizers if name != FINALIZER]
    freeing = merge_patch(record, {"metadata": {"finalizers": kept or None}}, reason)
    return *((freeing,) if FINALIZER in record.finalizers else ()), delete(record, reason)
