"""What the engines know of a PodUnavailableBudget."""

from kubectl_kruise.kind_api.kind import Check, Deletion, Kind
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.podunavailablebudget import status
from kubectl_kruise.kinds.podunavailablebudget.dump import DUMP
from kubectl_kruise.kinds.targets import TARGETS, target_missing
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.render.everyday.tables import count_columns, name_column, size_column, text_column

KIND = Kind(
    UnavailableBudget,
    related=(*TARGETS, status.SELECTED),
    checks=(Check(target_missing, needs=()), Check(status.used_up, needs=())),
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
