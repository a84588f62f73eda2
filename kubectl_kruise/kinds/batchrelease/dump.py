"""What a dump does with a BatchRelease."""

from contextlib import suppress

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.formats.dump.shapes import STATUS, all_of
from kubectl_kruise.kind_api.dump_rules import DumpRules, Masking
from kubectl_kruise.kinds.batchrelease.plan import plan_hash
from kubectl_kruise.kinds.batchrelease.references import control_info_of
from kubectl_kruise.kinds.batchrelease.view import BatchRelease
from kubectl_kruise.kinds.deployment.view import DIGEST_PREFIX, Deployment
from kubectl_kruise.model.resources import Json


def _rehash(release: BatchRelease, copy: Json, masking: Masking) -> None:
    recorded = str(release.status.get("updateRevision"))
    if recorded.startswith(DIGEST_PREFIX):
        sources = (each for each in masking.objects if isinstance(each, Deployment) and each.digest == recorded)
        digests = (Deployment(masking.rewrite(each)).digest for each in sources)
        copy["status"]["updateRevision"] = next(digests, DIGEST_PREFIX + masking.mask(recorded))
    with suppress(InvalidField):
        if release.status.get("observedReleasePlanHash") == plan_hash(release.plan_fields):
            copy["status"]["observedReleasePlanHash"] = plan_hash(BatchRelease(copy).plan_fields)


DUMP = DumpRules(
    BatchRelease,
    "spec:BatchReleaseSpec status:ReleaseStatus",
    shapes={
        "BatchReleaseSpec": "workloadRef:ObjectReference targetReference:WorkloadReference releasePlan:ReleasePlan",
        "WorkloadReference": "workloadRef:ObjectReference",
        "ReleasePlan": """batches:Batch failureThreshold finalizingPolicy rollingStyle rolloutID
            patchPodTemplateMetadata:Metadata""",
        "Batch": "canaryReplicas",
        "ReleaseStatus": """+Status canaryStatus:ReleaseStatus blueGreenStatus:ReleaseStatus stableRevision
            updateRevision updatedRevision canaryRevision podTemplateHash observedRolloutID batchState batchReadyTime
            currentStepState finalisingStep lastUpdateTime""",
    },
    annotations={
        "clear": "kubectl-kruise.io/released-from kubectl-kruise.io/aborted kubectl-kruise.io/cleans-up",
        "number": "rollouts.kruise.io/rollback-in-batch kubectl-kruise.io/unreported-batch",
        "ObjectReference": "batchrelease.rollouts.kruise.io/control-info",
        "Strategy": "rollouts.kruise.io/original-deployment-strategy rollouts.kruise.io/deployment-strategy",
    },
    checked={
        "status": {
            **STATUS,
            **all_of(str, "stableRevision updateRevision"),
            "observedWorkloadReplicas": int,
            "canaryStatus": all_of(int, "currentBatch noNeedUpdateReplicas"),
        }
    },
    rehash=_rehash,
    referred_to_by=control_info_of,
)
