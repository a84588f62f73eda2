"""The fields of an AdvancedCronJob."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed


class AdvancedCronJob(Managed):
    resource = KINDS.resource("advancedcronjob")
