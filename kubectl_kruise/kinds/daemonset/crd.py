"""Our CRD for Advanced DaemonSet."""

from kubectl_kruise.kind_api import crds
from kubectl_kruise.model.manager import KruiseVersion, format_version
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, Json


def definition(version: KruiseVersion) -> Json:
    fields = {**crds.WORKLOAD_FIELDS, "minReadySeconds": crds.INTEGER, "burstReplicas": crds.INTEGER_OR_STRING}
    columns = crds.printer_columns(
        "integer",
        DESIRED=".status.desiredNumberScheduled",
        CURRENT=".status.currentNumberScheduled",
        READY=".status.numberReady",
        UPDATED=".status.updatedNumberScheduled",
        AVAILABLE=".status.numberAvailable",
    )
    if version >= crds.FIRST_VERSION_WITH_BETA_DAEMONSET:
        return crds.definition(ADVANCED_DAEMONSETS, ["daemon", "ads"], fields, columns)
    crd = crds.definition(ADVANCED_DAEMONSETS.at("v1alpha1"), ["daemon", "ads"], fields, columns)
    crd["metadata"]["annotations"] = {crds.INSTALLED_FOR_ANNOTATION: format_version(version)}
    return crd
