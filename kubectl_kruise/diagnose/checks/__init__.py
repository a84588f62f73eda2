"""The table of checks. A check is a pure function that yields findings; causes stand ahead of their effects."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from kubectl_kruise.diagnose.checks import (
    admission,
    budgets,
    control,
    defects,
    deletions,
    drains,
    holds,
    installation,
    nodes,
    ownership,
    pods,
    pvcs,
    rescue,
    revisions,
    terminating,
    unseen,
)
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.kind_api.finding import Finding
from kubectl_kruise.kind_api.kind import Check
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision

CLUSTER_CHECKS: tuple[Callable[[ClusterFacts, Sequence[Facts]], Iterable[Finding]], ...] = (
    ownership.crd_being_deleted,
    control.manager_down,
    admission.webhook_unreachable,
    nodes.node_not_ready,
    installation.daemon_down,
    rescue.rescue_open,
)

# What is still worth saying of a workload that is being deleted.
DELETION_CHECKS = (
    Check(ownership.owner_being_deleted, needs=(), needs_replica_status=False),
    Check(terminating.node_lost, needs_replica_status=False),
    Check(terminating.finalizer, needs_replica_status=False),
    Check(terminating.on_node, needs_replica_status=False),
)

_BEFORE_THE_KINDS_OWN = (
    Check(control.spec_invalid, needs=(), needs_replica_status=False),
    *DELETION_CHECKS,
    Check(admission.create_rejected),
    Check(pvcs.unusable, needs=(Pod, PVC)),
    Check(pods.name_held),
    Check(pods.image_unchanged),
    Check(pods.in_place_unconfirmed),
    Check(pods.gate_unset),
    Check(pods.new_pods_unhealthy),
    Check(holds.hook_waiting),
    Check(revisions.in_place_refused, needs=(Pod, Revision)),
    Check(unseen.daemon_report, needs=(Pod, Revision)),
    Check(unseen.resize_gate, needs=(Pod, Revision)),
    Check(budgets.spent_elsewhere),
    Check(budgets.disruption_denied),
    Check(defects.stranded_by_partition),
    Check(defects.corrupt_record),
    Check(defects.image_differs, needs=(Pod, Revision)),
    Check(control.stalled, needs_replica_status=False, is_fallback=True),
    Check(revisions.missing, needs=(Pod, Revision)),
    Check(revisions.spurious, needs=(Pod, Revision)),
)
_DRAIN = Check(drains.drain_blocked, needs_replica_status=False)
_AFTER_THE_KINDS_OWN = (
    _DRAIN,
    Check(ownership.orphaned_pods),
    Check(deletions.pvcs_deleted, needs=(PVC,)),
    Check(pvcs.template_drift, needs=(Pod, PVC)),
    Check(revisions.history_over_limit, needs=(Pod, Revision)),
    Check(control.status_misleading, is_fallback=True),
)
_HOLDS = (
    Check(holds.update_paused, needs_replica_status=False),
    Check(holds.partition_holds),
)

# One read cannot tell these from a controller that is a moment behind, or from lists made a moment apart.
NEED_A_SECOND_READ = frozenset(
    {
        "controller-stalled",
        "controller-defect",
        "pod-stranded",
        "status-misleading",
        "revision-missing",
        "history-over-limit",
        "pvc-unusable",
        "pvc-leftover",
    }
)


def checks_for(facts: Facts, *, is_being_deleted: bool = False) -> list[Check]:
    """Those that can be run on what is known."""
    added = [check for each in facts.cluster.influences_on(facts.workload) for check in each.checks]
    own = facts.kind.checks
    if is_being_deleted:
        table: Sequence[Check] = DELETION_CHECKS
    elif facts.kind.planner:
        table = (*_BEFORE_THE_KINDS_OWN, *own, *_AFTER_THE_KINDS_OWN, *added, *_HOLDS)
    else:
        table = (*(replace(each, needs_replica_status=False) for each in own), *added, _DRAIN)
    is_counted = isinstance(facts, WorkloadFacts)
    return [
        each for each in table if (is_counted or not each.needs_replica_status) and facts.cluster.knows(*each.needs)
    ]


def errors_of(facts: Facts) -> list[Finding]:
    """Those that it has of its own, for a finding on another object that they are the cause of."""
    checks = (check for check in checks_for(facts) if not (check.is_consequence or check.is_fallback))
    return [finding for check in checks for finding in check.run(facts) if finding.is_error]
