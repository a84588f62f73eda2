"""The CRDs that `install-crds` installs.

Each serves one version, so it needs no conversion webhook. Only the top level of a spec is typed,
and unknown fields are kept, so a manifest written for any OpenKruise release is stored whole.
"""

from kubectl_kruise.common.manager_flags import release_in
from kubectl_kruise.model.manager import NEWEST_RELEASE, Release, format_release
from kubectl_kruise.model.resources import (
    ADVANCED_DAEMONSETS,
    ADVANCED_STATEFULSETS,
    BATCH_RELEASES,
    CLONESETS,
    CRDS,
    Json,
    Resource,
)

MANAGED_BY = {"app.kubernetes.io/managed-by": "kubectl-kruise"}
RELEASE_ANNOTATION = "kubectl-kruise.io/kruise-version"
FIRST_RELEASE_WITH_BETA_DAEMONSET = (1, 9)
FIRST_RELEASE_WITH_BETA_CLONESET = (1, 10)

_ANYTHING: Json = {"x-kubernetes-preserve-unknown-fields": True}
_OBJECT: Json = {"type": "object", **_ANYTHING}
_INTEGER: Json = {"type": "integer", "format": "int32"}
_STRING: Json = {"type": "string"}
_INTEGER_OR_STRING: Json = {"x-kubernetes-int-or-string": True}

_WORKLOAD_FIELDS = {
    "selector": _OBJECT,
    "template": _ANYTHING,
    "updateStrategy": _OBJECT,
    "scaleStrategy": _OBJECT,
    "lifecycle": _OBJECT,
    "revisionHistoryLimit": _INTEGER,
}
_REPLICATED_FIELDS = {**_WORKLOAD_FIELDS, "replicas": _INTEGER, "volumeClaimTemplates": _ANYTHING}
_SCALE = {
    "specReplicasPath": ".spec.replicas",
    "statusReplicasPath": ".status.replicas",
    "labelSelectorPath": ".status.labelSelector",
}


def definitions(release: Release = NEWEST_RELEASE) -> list[Json]:
    """Each in a version that this release's own CRD serves, since the server drops no version that it has stored."""
    return [_cloneset(), _statefulset(), daemonset_definition(release), _batch_release()]


def is_ours(crd: Json) -> bool:
    """A chart that has taken it over may leave our label, but not our schema."""
    schemas = (each["schema"]["openAPIV3Schema"].get("properties", {}) for each in crd["spec"]["versions"])
    is_labelled = MANAGED_BY.items() <= (crd["metadata"].get("labels") or {}).items()
    return is_labelled and all(schema.get("status") == _OBJECT for schema in schemas)


def release_installed_for(crd: Json) -> Release | None:
    """What `install-crds` was told, as long as the CRD is still ours."""
    return release_in((crd["metadata"].get("annotations") or {}).get(RELEASE_ANNOTATION, "")) if is_ours(crd) else None


def releases_with_statefulset(crd: Json | None) -> tuple[Release, ...]:
    """Which of the releases before 1.9 ship this CRD. All of them, if it cannot tell."""
    versions = crd["spec"]["versions"] if crd else ()
    schema: Json = next((each["schema"]["openAPIV3Schema"] for each in versions if each["storage"]), {})
    spec = schema.get("properties", {}).get("spec", {})
    if "properties" not in spec or _ANYTHING.items() <= spec.items():
        return (1, 6), (1, 7), (1, 8)
    if "volumeClaimUpdateStrategy" in spec["properties"]:
        return ((1, 8),)
    return ((1, 7),) if "ordinals" in spec["properties"] else ((1, 6),)


def _cloneset() -> Json:
    fields = {**_REPLICATED_FIELDS, "minReadySeconds": _INTEGER, "progressDeadlineSeconds": _INTEGER}
    columns = _columns(
        "integer",
        DESIRED=".spec.replicas",
        UPDATED=".status.updatedReplicas",
        UPDATED_READY=".status.updatedReadyReplicas",
        READY=".status.readyReplicas",
        TOTAL=".status.replicas",
    )
    return _definition(CLONESETS, ["clone"], fields, columns)


def _statefulset() -> Json:
    fields = {
        **_REPLICATED_FIELDS,
        "serviceName": _STRING,
        "podManagementPolicy": _STRING,
        "ordinals": _OBJECT,
        "reserveOrdinals": {"type": "array", "items": _INTEGER_OR_STRING},
        "persistentVolumeClaimRetentionPolicy": _OBJECT,
        "volumeClaimUpdateStrategy": _OBJECT,
    }
    columns = _columns(
        "integer",
        DESIRED=".spec.replicas",
        CURRENT=".status.replicas",
        UPDATED=".status.updatedReplicas",
        READY=".status.readyReplicas",
    )
    return _definition(ADVANCED_STATEFULSETS, ["sts", "asts"], fields, columns)


def daemonset_definition(release: Release) -> Json:
    fields = {**_WORKLOAD_FIELDS, "minReadySeconds": _INTEGER, "burstReplicas": _INTEGER_OR_STRING}
    columns = _columns(
        "integer",
        DESIRED=".status.desiredNumberScheduled",
        CURRENT=".status.currentNumberScheduled",
        READY=".status.numberReady",
        UPDATED=".status.updatedNumberScheduled",
        AVAILABLE=".status.numberAvailable",
    )
    if release >= FIRST_RELEASE_WITH_BETA_DAEMONSET:
        return _definition(ADVANCED_DAEMONSETS, ["daemon", "ads"], fields, columns)
    crd = _definition(ADVANCED_DAEMONSETS.at("v1alpha1"), ["daemon", "ads"], fields, columns)
    crd["metadata"]["annotations"] = {RELEASE_ANNOTATION: format_release(release)}
    return crd


def _batch_release() -> Json:
    columns = [
        *_columns("string", WORKLOAD=".spec.workloadRef.name", PHASE=".status.phase"),
        *_columns("integer", BATCH=".status.canaryStatus.currentBatch"),
        *_columns("string", STATE=".status.canaryStatus.batchState"),
    ]
    return _definition(BATCH_RELEASES, [], {"workloadRef": _OBJECT, "releasePlan": _OBJECT}, columns)


def _columns(value_type: str, **paths: str) -> list[Json]:
    return [{"name": name, "type": value_type, "jsonPath": path} for name, path in paths.items()]


def _definition(resource: Resource, short_names: list[str], fields: Json, columns: list[Json]) -> Json:
    required = [name for name in ("selector", "template", "releasePlan") if name in fields]
    spec = {**_OBJECT, "properties": fields, "required": required}
    columns = [*columns, *_columns("date", AGE=".metadata.creationTimestamp")]
    if "template" in fields:
        containers = ".spec.template.spec.containers[*]"
        wide = _columns("string", CONTAINERS=f"{containers}.name", IMAGES=f"{containers}.image")
        columns += [{**column, "priority": 1} for column in wide]
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": _OBJECT}}},
        "subresources": {"status": {}, **({"scale": _SCALE} if "replicas" in fields else {})},
        "additionalPrinterColumns": columns,
    }
    names = {"kind": resource.kind, "plural": resource.plural, "shortNames": short_names}
    return {
        "apiVersion": CRDS.api_version,
        "kind": CRDS.kind,
        "metadata": {"name": resource.full_name, "labels": MANAGED_BY},
        "spec": {"group": resource.group, "scope": "Namespaced", "names": names, "versions": [version]},
    }
