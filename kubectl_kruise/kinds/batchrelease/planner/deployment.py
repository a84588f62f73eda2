"""What the two styles of releasing a Deployment share."""

from typing import ClassVar

from kubectl_kruise.kinds.batchrelease.planner.driver import Driver
from kubectl_kruise.kinds.deployment.view import DIGEST_PREFIX, Deployment, ReplicaSet
from kubectl_kruise.model.objects import Object

STABLE_REVISION_LABEL = "rollouts.kruise.io/stable-revision"


class DeploymentDriver(Driver):
    workload: Deployment
    reads: ClassVar[tuple[type[Object], ...]] = (ReplicaSet,)

    @property
    def update_revision(self) -> str:
        return self.workload.digest

    @property
    def has_other_revision(self) -> bool:
        # A hash that Kruise Rollouts recorded cannot be compared with ours, and is simply replaced.
        return str(self.release.status.get("updateRevision")).startswith(DIGEST_PREFIX) and super().has_other_revision

    @property
    def obstacle(self) -> str:
        return ""
