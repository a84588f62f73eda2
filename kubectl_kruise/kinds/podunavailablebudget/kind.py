"""What the engines know of a PodUnavailableBudget."""

from kubectl_kruise.kind_api.kind import Check, Deletion, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.podunavailablebudget.dump import DUMP
from kubectl_kruise.kinds.targets import TARGETS
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.render.everyday.tables import count_columns, name_column, size_column, text_column

status = LazyModule(f"{__package__}.status")
missing_target = LazyModule("kubectl_kruise.kinds.missing_target")


def _selector(budget: Managed) -> Selector | None:
    selector = Selector.from_json(budget.spec.get("selector"), "spec.selector")
    return None if selector.is_empty or budget.spec.get("targetRef") else selector


SELECTED = Related(Pod, selector=_selector)


KIND = Kind(
    UnavailableBudget,
    related=(*TARGETS, SELECTED),
    checks=(Check(missing_target.target_missing, needs=()), Check(status.used_up, needs=())),
    acts_on=status.workloads_of,
    summarize=status.summarize,
    columns=(
        name_column(),
        text_column("MAXUNAVAILABLE", "spec.maxUnavailable", absent="<none>"),
        size_column("UNAVAILABLE", "status.unavailablePods"),
        size_column("DISRUPTIONS", "status.disruptedPods"),
        *count_columns(TARGETS="totalReplicas"),
    ),
    deletion=Deletion(stops="any number of the pods may be deleted, evicted or updated at once"),
    harms=NO_HARM,
    dump=DUMP,
)
