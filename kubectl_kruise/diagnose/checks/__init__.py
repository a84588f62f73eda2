"""The table of checks. A check is a pure function that yields findings; causes stand ahead of their effects."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kubectl_kruise.diagnose.checks import (
    admission,
    budgets,
    control,
    holds,
    ownership,
    pods,
    pvcs,
    rescue,
    revisions,
    terminating,
    unseen,
)
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.finding import Finding
from kubectl_kruise.kinds.batchrelease import checks as release
from kubectl_kruise.kinds.cloneset import checks as cloneset
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.daemonset import checks as daemonset
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet, DaemonSet
from kubectl_kruise.kinds.statefulset import checks as statefulset
from kubectl_kruise.kinds.statefulset.view import StatefulSet
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    run: Callable[[Any], Iterable[Finding]]
    # It is skipped unless these could be read.
    needs: tuple[type[Object], ...] = (Pod,)
    takes: type[Facts] = WorkloadFacts
    kind: type[Managed] = Managed
    unless: tuple[type[Managed], ...] = ()
    # It is an explanation of last resort, given only where no other check has found an error.
    is_fallback: bool = False
    # It quotes the findings of the other checks, so it is never asked for a cause itself.
    is_consequence: bool = False

    def applies_to(self, facts: Facts) -> bool:
        is_of_kind = isinstance(facts.workload, self.kind) and not isinstance(facts.workload, self.unless)
        return isinstance(facts, self.takes) and is_of_kind and facts.cluster.knows(*self.needs)


CLUSTER_CHECKS: tuple[Callable[[Sequence[Facts]], Iterable[Finding]], ...] = (
    ownership.definition_being_deleted,
    control.manager_down,
    admission.webhook_unreachable,
    rescue.rescue_open,
)

# What is still worth saying of a workload that is being deleted.
DELETION_CHECKS = (
    Check(ownership.owner_being_deleted, needs=(), takes=Facts),
    Check(terminating.node_lost, takes=Facts),
    Check(terminating.finalizer, takes=Facts),
    Check(terminating.on_node, takes=Facts),
)

CHECKS = (
    Check(control.spec_invalid, needs=(), takes=Facts),
    *DELETION_CHECKS,
    Check(admission.create_rejected),
    Check(pvcs.unusable, needs=(Pod, PVC)),
    Check(pods.name_held),
    Check(pods.image_unchanged),
    Check(pods.in_place_unconfirmed),
    Check(pods.gate_unset),
    Check(pods.new_pods_unhealthy),
    Check(daemonset.pods_ending, kind=DaemonSet),
    Check(holds.hook_waiting),
    Check(revisions.in_place_refused, needs=(Pod, Revision)),
    Check(unseen.daemon_report, needs=(Pod, Revision)),
    Check(unseen.resize_gate, needs=(Pod, Revision)),
    Check(statefulset.ordinal_blocked, kind=StatefulSet),
    Check(budgets.spent_elsewhere),
    Check(daemonset.budget_spent_on_nodes, kind=DaemonSet),
    Check(budgets.disruption_denied),
    Check(budgets.scale_throttled, unless=(DaemonSet,)),
    Check(daemonset.burst_is_zero, kind=AdvancedDaemonSet),
    Check(control.stalled, takes=Facts, is_fallback=True),
    Check(revisions.missing, needs=(Pod, Revision)),
    Check(revisions.spurious, needs=(Pod, Revision)),
    Check(cloneset.recreated_instead, needs=(Pod, Revision), kind=CloneSet),
    Check(cloneset.pvc_loss_ahead, needs=(Pod, PVC), kind=CloneSet),
    Check(statefulset.recreated_instead, needs=(Pod, Revision), kind=StatefulSet),
    Check(statefulset.pvc_loss_ahead, needs=(Pod, PVC), kind=StatefulSet),
    Check(daemonset.recreated_instead, needs=(Pod, Revision), kind=AdvancedDaemonSet),
    Check(daemonset.generation_frozen, needs=(Pod, Revision), kind=AdvancedDaemonSet),
    Check(holds.partition_overshot, unless=(DaemonSet,)),
    Check(cloneset.failed_pods_piling, kind=CloneSet),
    Check(ownership.orphaned_pods),
    Check(pvcs.template_drift, needs=(Pod, PVC)),
    Check(cloneset.pvcs_left_over, needs=(Pod, PVC), kind=CloneSet),
    Check(statefulset.pvcs_left_over, needs=(Pod, PVC), kind=StatefulSet),
    Check(revisions.history_over_limit, needs=(Pod, Revision)),
    Check(control.status_misleading, is_fallback=True),
    Check(release.release_findings, takes=Facts, is_consequence=True),
    Check(holds.update_paused, takes=Facts),
    Check(holds.partition_holds),
)

# One read cannot tell these from a controller that is a moment behind, or from lists made a moment apart.
NEED_A_SECOND_READ = frozenset(
    {
        "controller-stalled",
        "status-misleading",
        "revision-missing",
        "history-over-limit",
        "pvc-unusable",
        "pvc-leftover",
    }
)
