"""What the engines know of a UnitedDeployment."""

from kubectl_kruise.kind_api.dump_rules import WORKLOAD_FIELDS, DumpRules
from kubectl_kruise.kind_api.kind import Check, Influence, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kinds.uniteddeployment.view import TEMPLATES, UnitedDeployment
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.render.everyday.tables import DESIRED_COLUMN, count_columns, name_column

status = LazyModule(f"{__package__}.status")


def _subsets(key: str, view: type[Managed]) -> Related:
    return Related(view, True, selector=lambda each: Selector(()) if each.template_key == key else None, is_owned=True)


KIND = Kind(
    UnitedDeployment,
    related=tuple(_subsets(key, view) for key, view in TEMPLATES.items()),
    checks=(
        Check(status.subsets_without_nodes),
        Check(status.shortfall, needs=()),
        Check(status.subsets_stuck, needs=(), is_consequence=True),
    ),
    summarize=status.summarize,
    acts_on=status.workloads_of,
    influence=Influence(owner_of=LazyModule(f"{__package__}.influence").owner_of),
    dump=(
        DumpRules(
            UnitedDeployment,
            "spec:UnitedSpec status:UnitedStatus",
            shapes={
                "UnitedSpec": """selector:Selector template:UnitedTemplates topology:UnitedTopology
                    updateStrategy:Strategy""",
                "UnitedTemplates": "*:UnitedTemplate",
                "UnitedTemplate": f"metadata:Metadata {WORKLOAD_FIELDS}",
                "UnitedTopology": "subsets:UnitedSubset scheduleStrategy:Strategy",
                "UnitedSubset": """name nodeSelectorTerm:NodeTerm tolerations:Toleration replicas minReplicas
                    maxReplicas patch:Template""",
                "UnitedStatus": "+WorkloadStatus subsetStatuses:UnitedSubsetStatus updateStatus:UnitedUpdate",
                "UnitedSubsetStatus": "+Status name",
                "UnitedUpdate": "updatedRevision",
            },
        ),
    ),
    columns=(
        name_column(),
        DESIRED_COLUMN,
        *count_columns(UPDATED="updatedReplicas", READY="readyReplicas", AVAILABLE="replicas"),
    ),
    forecaster=LazyModule(f"{__package__}.forecast").UnitedForecaster,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").UnitedRules,
)
