"""What the engines know of a ResourceDistribution."""

from kubectl_kruise.kind_api.kind import Deletion, Kind
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.render.everyday.tables import count_columns, name_column


class ResourceDistribution(Managed):
    resource = KINDS.resource("resourcedistribution")


KIND = Kind(
    ResourceDistribution,
    summarize=LazyModule("kubectl_kruise.diagnose.summaries").as_stated,
    columns=(name_column(), *count_columns(TARGETS="desired", SUCCEEDED="succeeded", FAILED="failed")),
    deletion=Deletion(destroys="the distributed Secrets and ConfigMaps are deleted in every namespace"),
    harms=NO_HARM,
)
