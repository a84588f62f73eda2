"""The fields of a SidecarSet."""

from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import SIDECARSETS


class SidecarSet(Managed):
    resource = SIDECARSETS
