"""The fields of a BroadcastJob."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed


class BroadcastJob(Managed):
    resource = KINDS.resource("broadcastjob")
