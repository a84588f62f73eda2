"""What the engines know of a PodUnavailableBudget."""

from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.podunavailablebudget.dump import DUMP
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.render.everyday.tables import count_columns, name_column, size_column, text_column

KIND = Kind(
    UnavailableBudget,
    columns=(
        name_column(),
        text_column("MAXUNAVAILABLE", "spec.maxUnavailable", absent="<none>"),
        size_column("UNAVAILABLE", "status.unavailablePods"),
        size_column("DISRUPTIONS", "status.disruptedPods"),
        *count_columns(TARGETS="totalReplicas"),
    ),
    harms=NO_HARM,
    dump=(DUMP,),
)
