"""What the engines know of a SidecarSet."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Edits, Influence, Kind
from kubectl_kruise.kind_api.related import Related
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.sidecarset.influence import owner_of, workloads_of
from kubectl_kruise.kinds.sidecarset.summary import summarize
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.render.everyday.tables import count_columns, name_column

KIND = Kind(
    SidecarSet,
    related=(Related(Pod, selector=lambda item: item.selector, where=SidecarSet.is_in),),
    summarize=summarize,
    acts_on=workloads_of,
    influence=Influence(owner_of=owner_of),
    dump=(
        DumpRules(
            SidecarSet,
            "spec:SidecarSetSpec status:SidecarSetStatus",
            shapes={
                "SidecarSetSpec": """namespace selector:Selector namespaceSelector:Selector updateStrategy:Strategy
                    containers:Container initContainers:Container""",
                "SidecarSetStatus": "+Status latestRevision",
            },
        ),
    ),
    columns=(
        name_column(),
        *count_columns(MATCHED="matchedPods", UPDATED="updatedPods", READY="readyPods", INJECTED="matchedPods"),
    ),
    edits=Edits(pod_spec="spec"),
    harms=RECREATE,
)
