"""What a dump does with a PodUnavailableBudget."""

from kubectl_kruise.formats.dump.shapes import REFERENCE, SELECTOR, all_of
from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.model.budget import UnavailableBudget

DUMP = DumpRules(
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
