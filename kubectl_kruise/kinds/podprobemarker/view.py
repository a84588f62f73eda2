"""The fields of a PodProbeMarker."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed


class PodProbeMarker(Managed):
    resource = KINDS.resource("podprobemarker")
