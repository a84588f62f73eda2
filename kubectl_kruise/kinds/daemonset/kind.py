"""What the engines know of the two DaemonSets."""

from kubectl_kruise.kind_api.kind import Check, Column, Kind, Planner, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.traces import WITH_RANDOM_END, Traces
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet, NativeDaemonSet
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.render.everyday.tables import count_columns, name_column

passes = LazyModule(f"{__package__}.planner.passes")
native = LazyModule(f"{__package__}.planner.native")
checks = LazyModule(f"{__package__}.checks")
unnoticed = LazyModule(f"{__package__}.unnoticed")

# Nodes are read after pods, so that a pod's node never looks gone just because it is newer than the list.
_RELATED = Related(Revision), Related(Pod), Related(Node)
_CHECKS = Check(checks.pods_ending), Check(checks.budget_spent_on_nodes)


def _changes_where_pods_fit(old: Object | None, new: Object | None) -> bool:
    if isinstance(old, Node) and isinstance(new, Node):
        return (old.labels, old.taints) != (new.labels, new.taints)
    return isinstance(old or new, Node)


def _node_selector(item: Json) -> str:
    pairs = sorted((value_at(item, "spec.template.spec.nodeSelector") or {}).items())
    return f"map[{' '.join(f'{key}:{value}' for key, value in pairs)}]"


KIND = Kind(
    AdvancedDaemonSet,
    related=_RELATED,
    checks=(
        *_CHECKS,
        Check(checks.burst_is_zero),
        Check(unnoticed.pods_unnoticed),
        Check(checks.pod_for_removed_node, needs=(Pod, Node)),
        Check(checks.recreated_instead, needs=(Pod, Revision)),
        Check(checks.generation_frozen, needs=(Pod, Revision)),
    ),
    planner=Planner(passes.plan_daemonset, is_affected_by=_changes_where_pods_fit),
    columns=(
        name_column(8),
        *count_columns(DESIRED="desiredNumberScheduled", CURRENT="currentNumberScheduled", READY="numberReady"),
        *count_columns(**{"UP-TO-DATE": "updatedNumberScheduled", "AVAILABLE": "numberAvailable"}),
        Column("NODE SELECTOR", _node_selector),
    ),
    traces=Traces(WITH_RANDOM_END),
    crd=LazyModule(f"{__package__}.crd").definition,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").DaemonSetRules,
)
NATIVE = Kind(NativeDaemonSet, None, _RELATED, checks=_CHECKS, planner=Planner(native.observe_daemonset))
