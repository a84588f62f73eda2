"""Our CRD for Advanced StatefulSet."""

from kubectl_kruise.kind_api import crds
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, Json


def definition(version: KruiseVersion) -> Json:
    fields = {
        **crds.REPLICATED_FIELDS,
        "serviceName": crds.STRING,
        "podManagementPolicy": crds.STRING,
        "ordinals": crds.OBJECT,
        "reserveOrdinals": {"type": "array", "items": crds.INTEGER_OR_STRING},
        "persistentVolumeClaimRetentionPolicy": crds.OBJECT,
        "volumeClaimUpdateStrategy": crds.OBJECT,
    }
    columns = crds.printer_columns(
        "integer",
        DESIRED=".spec.replicas",
        CURRENT=".status.replicas",
        UPDATED=".status.updatedReplicas",
        READY=".status.readyReplicas",
    )
    return crds.definition(ADVANCED_STATEFULSETS, ["sts", "asts"], fields, columns)
