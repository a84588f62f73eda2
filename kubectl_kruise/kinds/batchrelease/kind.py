"""What the engines know of a BatchRelease."""

from kubectl_kruise.kind_api.kind import Check, Influence, Kind, Planner, Related
from kubectl_kruise.kinds.batchrelease import checks
from kubectl_kruise.kinds.batchrelease.planner import plan_release
from kubectl_kruise.kinds.batchrelease.references import control_info_of
from kubectl_kruise.kinds.batchrelease.routing import releases_woken
from kubectl_kruise.kinds.batchrelease.section import is_under_way, release_section
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease
from kubectl_kruise.kinds.deployment.view import Autoscaler, ReplicaSet
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.official import KRUISE_ROLLOUT
from kubectl_kruise.model.pod import Pod

KIND = Kind(
    BatchRelease,
    KRUISE_ROLLOUT,
    related=(
        Related(Pod),
        # The other releases tell whether the workload is taken.
        Related(BatchRelease),
        Related(ReplicaSet, is_optional=True),
        Related(Autoscaler, is_optional=True),
        *(Related(view, is_optional=True) for view in RELEASABLE),
    ),
    planner=Planner(plan_release, route=releases_woken),
    influence=Influence(
        checks=(Check(checks.release_findings, needs_replica_status=False, is_consequence=True),),
        section=release_section,
        is_under_way=is_under_way,
        owner_of=checks.owner_of,
        needs_evidence=lambda workload: control_info_of(workload) is not None,
        evidence=(KruiseRollout,),
    ),
)
