"""What the engines know of a WorkloadSpread."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Deletion, Influence, Kind
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.targets import TARGETS, target_missing, targets_of
from kubectl_kruise.kinds.workloadspread import status
from kubectl_kruise.kinds.workloadspread.view import WorkloadSpread

KIND = Kind(
    WorkloadSpread,
    related=(*TARGETS, status.NODES),
    checks=(Check(target_missing, needs=()), Check(status.findings, needs=())),
    summarize=status.summarize,
    acts_on=targets_of,
    influence=Influence(owner_of=status.owner_of),
    dump=(
        DumpRules(
            WorkloadSpread,
            "spec:SpreadSpec status:SpreadStatus",
            shapes={
                "SpreadSpec": """targetRef:ObjectReference targetFilter:Strategy scheduleStrategy:Strategy
                    subsets:SpreadSubset""",
                "SpreadSubset": "name requiredNodeSelectorTerm:NodeTerm tolerations:Toleration maxReplicas",
                "SpreadStatus": "subsetStatuses:SpreadSubsetStatus",
                "SpreadSubsetStatus": "+Status name",
            },
        ),
    ),
    deletion=Deletion(stops="new pods are not spread over the subsets"),
    harms=RECREATE,
    upgrade_rules=f"{__package__}.upgrade:SpreadRules",
)
