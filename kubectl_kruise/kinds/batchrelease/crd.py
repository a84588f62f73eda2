"""Our CRD for BatchRelease."""

from kubectl_kruise.kind_api import crds
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import BATCH_RELEASES, Json


def definition(version: KruiseVersion) -> Json:
    columns = [
        *crds.printer_columns("string", WORKLOAD=".spec.workloadRef.name", PHASE=".status.phase"),
        *crds.printer_columns("integer", BATCH=".status.canaryStatus.currentBatch"),
        *crds.printer_columns("string", STATE=".status.canaryStatus.batchState"),
    ]
    return crds.definition(BATCH_RELEASES, [], {"workloadRef": crds.OBJECT, "releasePlan": crds.OBJECT}, columns)
