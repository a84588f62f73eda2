"""Which controller, if any, is in charge of a workload."""

from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.own_controller import held_lease
from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import ControllerDeployment, UpstreamController, has_ready_pods


def leader_of(facts: Facts) -> Lease | None:
    """The live Lease of whoever controls the workload: the upstream controller, or one of ours."""
    upstream, now = upstream_lease(facts), facts.cluster.context.now
    return upstream if upstream and upstream.is_live(now) else held_lease(facts.snapshot, facts.workload.namespace, now)


def is_led_by_upstream(facts: Facts) -> bool:
    leader = leader_of(facts)
    return leader is not None and leader.name != OWN_LEASE


def is_unattended(facts: Facts) -> bool:
    """Whether it is known that no controller is there to do what the workload needs."""
    if not facts.kind.controller or not facts.is_owed_work or not facts.cluster.knows(Lease) or leader_of(facts):
        return False
    # A ready replica that holds no Lease is about to take it, has leader election turned off, or is hung.
    return not has_ready_pods(deployment_of(facts.kind.controller, facts.snapshot))


def shows_life(upstream: UpstreamController, cluster: ClusterFacts) -> bool:
    """Whether `reconcile` and `rescue start` would refuse to work beside it."""
    lease = cluster.snapshot.get(Lease, *lease_of(upstream, cluster.snapshot))
    return has_ready_pods(deployment_of(upstream, cluster.snapshot)) or bool(
        lease and lease.is_live(cluster.context.now)
    )


def upstream_lease(facts: Facts) -> Lease | None:
    return facts.kind.controller and facts.snapshot.get(Lease, *lease_of(facts.kind.controller, facts.snapshot))


def deployment_of(upstream: UpstreamController, snapshot: Snapshot) -> ControllerDeployment | None:
    return next((each for each in snapshot.all(ControllerDeployment) if each.name == upstream.deployment), None)


def lease_of(upstream: UpstreamController, snapshot: Snapshot) -> tuple[str, str]:
    """The namespace and name of the Lease that this controller's leader holds."""
    return upstream.lease_under(deployment_of(upstream, snapshot))
