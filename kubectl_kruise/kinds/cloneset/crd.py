"""Our CRD for CloneSet."""

from kubectl_kruise.kind_api import crds
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import CLONESETS, Json


def definition(version: KruiseVersion) -> Json:
    fields = {**crds.REPLICATED_FIELDS, "minReadySeconds": crds.INTEGER, "progressDeadlineSeconds": crds.INTEGER}
    columns = crds.printer_columns(
        "integer",
        DESIRED=".spec.replicas",
        UPDATED=".status.updatedReplicas",
        UPDATED_READY=".status.updatedReadyReplicas",
        READY=".status.readyReplicas",
        TOTAL=".status.replicas",
    )
    return crds.definition(CLONESETS, ["clone"], fields, columns)
