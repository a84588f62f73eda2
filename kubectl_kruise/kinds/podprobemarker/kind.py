"""What the engines know of a PodProbeMarker."""

from kubectl_kruise.diagnose.summaries import as_stated
from kubectl_kruise.kind_api.kind import Deletion, Kind
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.podprobemarker.view import PodProbeMarker
from kubectl_kruise.render.everyday.tables import count_columns, name_column, size_column

KIND = Kind(
    PodProbeMarker,
    summarize=as_stated,
    columns=(name_column(), *count_columns(TARGETS="matchedPods"), size_column("PROBES", "spec.probes")),
    deletion=Deletion(stops="the probes no longer set conditions and labels on pods"),
    harms=NO_HARM,
    upgrade_rules=f"{__package__}.upgrade:ProbeMarkerRules",
)
