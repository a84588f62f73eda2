"""What the engines know of a SidecarSet."""

from kubectl_kruise.kind_api.kind import Check, Deletion, Edits, Influence, Kind
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.related import Related
from kubectl_kruise.kind_api.traces import Traces
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.sidecarset.dump import DUMP
from kubectl_kruise.kinds.sidecarset.view import OF_ANY_SIDECARSET, SidecarSet
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.render.everyday.tables import count_columns, name_column

checks = LazyModule(f"{__package__}.checks")
influence = LazyModule(f"{__package__}.influence")
revisions = LazyModule(f"{__package__}.revisions")
summary = LazyModule(f"{__package__}.summary")

KIND = Kind(
    SidecarSet,
    related=(
        Related(Pod, selector=lambda item: item.selector, where=SidecarSet.may_select),
        Related(Revision, is_optional=True, selector=lambda _: OF_ANY_SIDECARSET, is_owned=True),
        Related(
            Namespace,
            is_optional=True,
            selector=lambda item: item.namespace_selector if item.needs_namespace_labels else None,
        ),
    ),
    checks=(
        *map(Check, (checks.failing, checks.update_blocked, checks.not_in_place)),
        *map(Check, (checks.missing, checks.hot_upgrade_unfinished)),
        Check(checks.stalled, needs=(), is_fallback=True),
    ),
    summarize=summary.summarize,
    history=revisions.history_of,
    acts_on=influence.workloads_of,
    influence=Influence(
        may_concern=lambda item, snapshot: SidecarSet in snapshot.views,
        checks=(Check(influence.failing_in_workload, needs_replica_status=False),),
        owner_of=influence.owner_of,
    ),
    traces=Traces(pod_entries=LazyModule(f"{__package__}.traces").pod_entries),
    dump=(DUMP,),
    columns=(
        name_column(),
        *count_columns(MATCHED="matchedPods", UPDATED="updatedPods", READY="readyPods", INJECTED="matchedPods"),
    ),
    edits=Edits(pod_spec="spec", pause_field=lambda _: "spec.updateStrategy.paused"),
    deletion=Deletion(stops="new pods get no sidecar, and running sidecars get no update"),
    harms=RECREATE,
    forecaster=LazyModule(f"{__package__}.forecast").SidecarForecaster,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").SidecarSetRules,
)
