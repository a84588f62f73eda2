"""What the CRDs that `install-crds` installs have in common.

Each serves one version, so it needs no conversion webhook. Only the top level of a spec is typed,
and unknown fields are kept, so a manifest written for any OpenKruise version is stored whole.
"""

from kubectl_kruise.common.manager_flags import version_in
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import CRDS, Json, Resource

MANAGED_BY = {"app.kubernetes.io/managed-by": "kubectl-kruise"}
INSTALLED_FOR_ANNOTATION = "kubectl-kruise.io/kruise-version"
FIRST_VERSION_WITH_BETA_DAEMONSET = (1, 9)
FIRST_VERSION_WITH_BETA_CLONESET = (1, 10)

_ANYTHING: Json = {"x-kubernetes-preserve-unknown-fields": True}
OBJECT: Json = {"type": "object", **_ANYTHING}
INTEGER: Json = {"type": "integer", "format": "int32"}
STRING: Json = {"type": "string"}
INTEGER_OR_STRING: Json = {"x-kubernetes-int-or-string": True}

WORKLOAD_FIELDS = {
    "selector": OBJECT,
    "template": _ANYTHING,
    "updateStrategy": OBJECT,
    "scaleStrategy": OBJECT,
    "lifecycle": OBJECT,
    "revisionHistoryLimit": INTEGER,
}
REPLICATED_FIELDS = {**WORKLOAD_FIELDS, "replicas": INTEGER, "volumeClaimTemplates": _ANYTHING}
_SCALE = {
    "specReplicasPath": ".spec.replicas",
    "statusReplicasPath": ".status.replicas",
    "labelSelectorPath": ".status.labelSelector",
}


def is_ours(crd: Json) -> bool:
    """A chart that has taken it over may leave our label, but not our schema."""
    schemas = (each["schema"]["openAPIV3Schema"].get("properties", {}) for each in crd["spec"]["versions"])
    is_labelled = MANAGED_BY.items() <= (crd["metadata"].get("labels") or {}).items()
    return is_labelled and all(schema.get("status") == OBJECT for schema in schemas)


def version_installed_for(crd: Json) -> KruiseVersion | None:
    """What `install-crds` was told, as long as the CRD is still ours."""
    return (
        version_in((crd["metadata"].get("annotations") or {}).get(INSTALLED_FOR_ANNOTATION, ""))
        if is_ours(crd)
        else None
    )


def versions_with_statefulset(crd: Json | None) -> tuple[KruiseVersion, ...]:
    """Which of the releases before 1.9 ship this CRD. All of them, if it cannot tell."""
    versions = crd["spec"]["versions"] if crd else ()
    schema: Json = next((each["schema"]["openAPIV3Schema"] for each in versions if each["storage"]), {})
    spec = schema.get("properties", {}).get("spec", {})
    if "properties" not in spec or _ANYTHING.items() <= spec.items():
        return (1, 6), (1, 7), (1, 8)
    if "volumeClaimUpdateStrategy" in spec["properties"]:
        return ((1, 8),)
    return ((1, 7),) if "ordinals" in spec["properties"] else ((1, 6),)


def printer_columns(value_type: str, **paths: str) -> list[Json]:
    return [{"name": name, "type": value_type, "jsonPath": path} for name, path in paths.items()]


def definition(resource: Resource, short_names: list[str], fields: Json, columns: list[Json]) -> Json:
    required = [name for name in ("selector", "template", "releasePlan") if name in fields]
    spec = {**OBJECT, "properties": fields, "required": required}
    columns = [*columns, *printer_columns("date", AGE=".metadata.creationTimestamp")]
    if "template" in fields:
        containers = ".spec.template.spec.containers[*]"
        wide = printer_columns("string", CONTAINERS=f"{containers}.name", IMAGES=f"{containers}.image")
        columns += [{**column, "priority": 1} for column in wide]
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": OBJECT}}},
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
