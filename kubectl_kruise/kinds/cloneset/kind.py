"""What the engines know of a CloneSet."""

from kubectl_kruise.kind_api.kind import Check, Edits, Kind, Planner, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.traces import WITH_RANDOM_END, Traces
from kubectl_kruise.kinds.cloneset.edits import pause_field
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.render.everyday.tables import DESIRED_COLUMN, count_columns, name_column, text_column

passes = LazyModule(f"{__package__}.planner.passes")
checks = LazyModule(f"{__package__}.checks")
budgets = LazyModule("kubectl_kruise.diagnose.checks.budgets")
holds = LazyModule("kubectl_kruise.diagnose.checks.holds")

KIND = Kind(
    CloneSet,
    related=(
        Related(Revision),
        # PVCs are read before pods, so that a PVC never looks unused just because its pod is newer than the list.
        Related(PVC),
        Related(Pod),
        Related(UnavailableBudget, gate="PodUnavailableBudgetUpdateGate"),
        Related(Node, is_optional=True),
    ),
    checks=(
        Check(budgets.scale_throttled),
        Check(checks.recreated_instead, needs=(Pod, Revision)),
        Check(checks.pvc_loss_ahead, needs=(Pod, PVC)),
        Check(holds.partition_overshot),
        Check(checks.failed_pods_piling),
        Check(checks.pvcs_left_over, needs=(Pod, PVC)),
    ),
    planner=Planner(passes.plan_cloneset),
    columns=(
        name_column(),
        DESIRED_COLUMN,
        *count_columns(UPDATED="updatedReplicas"),
        text_column("UPDATED_READY", "status.updatedReadyReplicas", 14, 0),
        text_column("UPDATED_AVAILABLE", "status.updatedAvailableReplicas", 18, 0),
        *count_columns(READY="readyReplicas", TOTAL="replicas"),
    ),
    edits=Edits(pause_field=pause_field),
    traces=Traces(WITH_RANDOM_END, reuse=LazyModule(f"{__package__}.traces").reuse),
    crd=LazyModule(f"{__package__}.crd").definition,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").CloneSetRules,
)
