"""What the engines know of a WorkloadSpread."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Deletion, Influence, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.targets import TARGETS, targets_of
from kubectl_kruise.kinds.workloadspread.view import WorkloadSpread
from kubectl_kruise.model.eligibility import meets_term
from kubectl_kruise.model.node import Node

status = LazyModule(f"{__package__}.status")
missing_target = LazyModule("kubectl_kruise.kinds.missing_target")

NODES = Related(
    Node,
    is_optional=True,
    where=lambda spread, node: any(meets_term(node, spread.term_of(name)) for name in spread.subsets),
)


KIND = Kind(
    WorkloadSpread,
    related=(*TARGETS, NODES),
    checks=(Check(missing_target.target_missing, needs=()), Check(status.findings, needs=())),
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
    upgrade_rules=LazyModule(f"{__package__}.upgrade").SpreadRules,
)
