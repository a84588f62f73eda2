"""What the engines know of the two StatefulSets."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Kind, Planner, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.traces import Traces
from kubectl_kruise.kinds.statefulset.pvc_shape import StorageClass
from kubectl_kruise.kinds.statefulset.view import RESIZE_GATE, AdvancedStatefulSet, NativeStatefulSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.render.everyday.tables import DESIRED_COLUMN, count_columns, name_column

passes = LazyModule(f"{__package__}.planner.passes")
checks = LazyModule(f"{__package__}.checks")
budgets = LazyModule("kubectl_kruise.diagnose.checks.budgets")
holds = LazyModule("kubectl_kruise.diagnose.checks.holds")

# PVCs are read before pods, so that a PVC never looks unused just because its pod is newer than the list.
_MEMBERS = Related(Revision), Related(PVC), Related(Pod)
_CHECKS = (
    Check(checks.ordinal_blocked),
    Check(budgets.scale_throttled),
    Check(checks.recreated_instead, needs=(Pod, Revision)),
    Check(checks.pvc_loss_ahead, needs=(Pod, PVC)),
    Check(holds.partition_overshot),
    Check(checks.pvcs_left_over, needs=(Pod, PVC)),
)
_TRACES = Traces(r"(.+)-(?:0|[1-9][0-9]{0,8})", reuse=LazyModule(f"{__package__}.traces").reuse)
_STORAGE_FIELDS = "provisioner reclaimPolicy volumeBindingMode"
_STORAGE_CLASS = DumpRules(
    StorageClass, _STORAGE_FIELDS, checked=dict.fromkeys(_STORAGE_FIELDS.split(), str) | {"allowVolumeExpansion": bool}
)

KIND = Kind(
    AdvancedStatefulSet,
    related=(*_MEMBERS, Related(StorageClass, is_optional=True, gate=RESIZE_GATE)),
    checks=(*_CHECKS, Check(checks.manager_deadlocked)),
    planner=Planner(passes.plan_statefulset, is_affected_by=lambda old, new: isinstance(new, StorageClass)),
    dump=(_STORAGE_CLASS,),
    columns=(
        name_column(),
        DESIRED_COLUMN,
        *count_columns(CURRENT="currentReplicas", UPDATED="updatedReplicas", READY="readyReplicas"),
    ),
    traces=_TRACES,
    crd=LazyModule(f"{__package__}.crd").definition,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").StatefulSetRules,
)
NATIVE = Kind(
    NativeStatefulSet,
    None,
    _MEMBERS,
    checks=_CHECKS,
    planner=Planner(passes.observe_statefulset),
    traces=_TRACES,
    forecaster=LazyModule(f"{__package__}.forecast").NativeForecaster,
)
