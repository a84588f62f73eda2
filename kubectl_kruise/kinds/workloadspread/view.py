"""The fields of a WorkloadSpread."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed


class WorkloadSpread(Managed):
    resource = KINDS.resource("workloadspread")
