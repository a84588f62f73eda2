"""Which controller, if any, is in charge of a workload."""

from kubectl_kruise.insight.case import Case
from kubectl_kruise.insight.scene import Scene
from kubectl_kruise.model.hung_controller import has_ready_pods
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.official import ControllerDeployment, Official
from kubectl_kruise.model.own_controller import held_lease
from kubectl_kruise.model.snapshot import Snapshot


def leader_of(case: Case) -> Lease | None:
    """The live Lease of whoever controls the workload: the official controller, or one of ours."""
    official, now = official_lease(case), case.scene.context.now
    return official if official and official.is_live(now) else held_lease(case.snapshot, case.workload.namespace, now)


def is_unattended(case: Case) -> bool:
    """Whether it is known that no controller is there to do what the workload needs."""
    if case.workload.is_read_only or not case.is_owed_work or not case.scene.knows(Lease) or leader_of(case):
        return False
    # A ready replica that holds no Lease is about to take it, has leader election turned off, or is hung.
    return not has_ready_pods(deployment_of(case.workload.official_controller, case.snapshot))


def shows_life(official: Official, scene: Scene) -> bool:
    """Whether `reconcile` and `rescue start` would refuse to work beside it."""
    lease = scene.snapshot.get(Lease, *lease_of(official, scene.snapshot))
    return has_ready_pods(deployment_of(official, scene.snapshot)) or bool(lease and lease.is_live(scene.context.now))


def official_lease(case: Case) -> Lease | None:
    return case.snapshot.get(Lease, *lease_of(case.workload.official_controller, case.snapshot))


def deployment_of(official: Official, snapshot: Snapshot) -> ControllerDeployment | None:
    return next((each for each in snapshot.all(ControllerDeployment) if each.name == official.deployment), None)


def lease_of(official: Official, snapshot: Snapshot) -> tuple[str, str]:
    """The namespace and name of the Lease that this controller's leader holds."""
    return official.lease_under(deployment_of(official, snapshot))
