"""The fields of a UnitedDeployment."""

from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import UNITED_DEPLOYMENTS


class UnitedDeployment(Managed):
    resource = UNITED_DEPLOYMENTS
