"""The fields of a ResourceDistribution."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed


class ResourceDistribution(Managed):
    resource = KINDS.resource("resourcedistribution")
