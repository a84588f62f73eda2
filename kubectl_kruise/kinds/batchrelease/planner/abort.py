"""What `release abort` writes: the old template first, and only then the end of the hold."""

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.batchrelease.planner.admission import admit
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver, is_at
from kubectl_kruise.kinds.batchrelease.planner.orders import (
    Order,
    already_ending,
    plan_patch,
    refuse_owned,
    required_driver,
    rewrite,
    with_template,
)
from kubectl_kruise.kinds.batchrelease.planner.origins import Origin, origins_of, stable_origin
from kubectl_kruise.kinds.batchrelease.view import ABORTED_ANNOTATION, RELEASED_FROM_ANNOTATION, BatchRelease
from kubectl_kruise.kinds.statefulset.view import StatefulSet
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import merge_patch


def order_abort(release: BatchRelease, snapshot: Snapshot, manager: Manager) -> Order:
    refuse_owned(release)
    if release.is_ending:
        if release.is_aborted:
            return already_ending(release, "aborted")
        remedy = "go back with a new release of the old template, or at once with 'kubectl kruise rollout undo'"
        raise UserError(f"{release} is already over, or ending", remedy=remedy)
    driver = required_driver(release, snapshot)
    workload = driver.workload
    if not driver.is_under_release:
        admit(driver)
    origin = _origin(release, workload, origins_of(workload, snapshot, manager))
    # Noted first: once the template is back, the pods no longer tell which of the two was the old one.
    noted = {ABORTED_ANNOTATION: "true", RELEASED_FROM_ANNOTATION: origin.name}
    note = merge_patch(release, {"metadata": {"annotations": noted}}, f"mark it as aborted, back to {origin.name}")
    restoration = rewrite(workload, with_template(workload, origin.template), f"restore the template of {origin.name}")
    ending = plan_patch(batchPartition=None, finalizingPolicy="Immediate")
    actions = (
        *(() if noted.items() <= release.annotations.items() else (note,)),
        *(() if origin.is_present else restoration),
        merge_patch(release, ending, "let go, now that the old template is back", guarded=False),
    )
    outlook = f"{workload} will be let go, with every pod on {origin.name}"
    return Order(actions, outlook, release, _blockers(driver, origin))


def _blockers(driver: Driver, origin: Origin) -> tuple[str, ...]:
    """OrderedReady updates no pod while one is down, not even that one."""
    workload = driver.workload
    if not isinstance(workload, StatefulSet) or workload.spec.get("podManagementPolicy") == "Parallel":
        return ()
    return tuple(
        f"{pod} is not ready, and under OrderedReady no pod goes back until it is: once the abort has been carried "
        f"out, replace it with 'kubectl delete pod {pod.name} -n {pod.namespace}'"
        for pod in driver.pods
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
