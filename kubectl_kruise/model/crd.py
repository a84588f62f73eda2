"""A CustomResourceDefinition, of which only the metadata is read."""

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import CRDS


class CRD(Object):
    resource = CRDS
