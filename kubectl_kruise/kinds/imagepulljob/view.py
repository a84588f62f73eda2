"""The fields of an ImagePullJob."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed


class ImagePullJob(Managed):
    resource = KINDS.resource("imagepulljob")
