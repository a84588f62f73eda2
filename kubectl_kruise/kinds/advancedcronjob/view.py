"""The fields of an AdvancedCronJob."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Resource


class AdvancedCronJob(Managed):
    resource = KINDS.resource("advancedcronjob")


class Job(Object):
    resource = Resource("batch", "v1", "jobs", "Job")
