"""What the engines know of a PodProbeMarker."""

from kubectl_kruise.kind_api.kind import Deletion, Kind
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.render.everyday.tables import count_columns, name_column, size_column


class PodProbeMarker(Managed):
    resource = KINDS.resource("podprobemarker")


KIND = Kind(
    PodProbeMarker,
    summarize=LazyModule("kubectl_kruise.diagnose.summaries").as_stated,
    columns=(name_column(), *count_columns(TARGETS="matchedPods"), size_column("PROBES", "spec.probes")),
    deletion=Deletion(stops="the probes no longer set conditions and labels on pods"),
    harms=NO_HARM,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").ProbeMarkerRules,
)
