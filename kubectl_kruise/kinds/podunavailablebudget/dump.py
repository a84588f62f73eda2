"""What a dump does with a PodUnavailableBudget, and with the PodDisruptionBudget that it is modelled on."""

from kubectl_kruise.formats.dump.shapes import REFERENCE, SELECTOR, STATUS, all_of
from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.disruption_budget import DisruptionBudget

_KRUISE = DumpRules(
    UnavailableBudget,
    "spec:BudgetSpec status:BudgetStatus",
    shapes={
        "BudgetSpec": """selector:Selector ignoredPodSelector:Selector targetRef:ObjectReference maxUnavailable
            minAvailable protectOperations""",
        "BudgetStatus": "unavailablePods:Numbers disruptedPods:Numbers",
    },
    checked={
        "spec": {
            **all_of(SELECTOR, "selector ignoredPodSelector"),
            "targetRef": REFERENCE,
            "protectOperations": [str],
        },
        "status": {
            **all_of(int, "unavailableAllowed currentAvailable desiredAvailable totalReplicas"),
            **all_of(dict, "unavailablePods disruptedPods"),
        },
    },
)
_NATIVE = DumpRules(
    DisruptionBudget,
    "spec:DisruptionSpec status:Status",
    shapes={"DisruptionSpec": "selector:Selector maxUnavailable minAvailable unhealthyPodEvictionPolicy"},
    checked={
        "spec": {"selector": SELECTOR, "unhealthyPodEvictionPolicy": str},
        "status": {**STATUS, **all_of(int, "disruptionsAllowed currentHealthy desiredHealthy expectedPods")},
    },
)
DUMP = (_KRUISE, _NATIVE)
