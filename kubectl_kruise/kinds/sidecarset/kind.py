"""What the engines know of a SidecarSet."""

from kubectl_kruise.kind_api.kind import Check, Edits, Influence, Kind
from kubectl_kruise.kind_api.related import Related
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.sidecarset.checks import CHECKS
from kubectl_kruise.kinds.sidecarset.dump import DUMP
from kubectl_kruise.kinds.sidecarset.influence import failing_in_workload, owner_of, workloads_of
from kubectl_kruise.kinds.sidecarset.revisions import OF_ANY_SIDECARSET, history_of
from kubectl_kruise.kinds.sidecarset.summary import summarize
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.render.everyday.tables import count_columns, name_column

KIND = Kind(
    SidecarSet,
    related=(
        Related(Pod, selector=lambda item: item.selector, where=SidecarSet.may_select),
        Related(Revision, selector=lambda _: OF_ANY_SIDECARSET, is_owned=True),
        Related(Namespace, selector=lambda item: item.namespace_selector if item.needs_namespace_labels else None),
    ),
    checks=CHECKS,
    summarize=summarize,
    history=history_of,
    acts_on=workloads_of,
    influence=Influence(checks=(Check(failing_in_workload, needs_replica_status=False),), owner_of=owner_of),
    dump=(DUMP,),
    columns=(
        name_column(),
        *count_columns(MATCHED="matchedPods", UPDATED="updatedPods", READY="readyPods", INJECTED="matchedPods"),
    ),
    edits=Edits(pod_spec="spec", pause_field=lambda _: "spec.updateStrategy.paused"),
    harms=RECREATE,
    forecaster=f"{__package__}.forecast:SidecarForecaster",
)
