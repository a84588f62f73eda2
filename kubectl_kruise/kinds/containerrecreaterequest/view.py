"""The fields of a ContainerRecreateRequest."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed


class ContainerRecreateRequest(Managed):
    resource = KINDS.resource("containerrecreaterequest")
