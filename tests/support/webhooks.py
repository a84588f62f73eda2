"""Webhook configurations shaped like kruise-manager's, with nobody serving them."""

from kubectl_kruise.model.webhooks import MutatingConfiguration, ValidatingConfiguration

_NOT_THE_MANAGER = {"matchExpressions": [{"key": "control-plane", "operator": "NotIn", "values": ["openkruise"]}]}


def entry(name, group, resource, *operations, **fields):
    return {
        "name": f"{name}.kb.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "namespaceSelector": {},
        "rules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": [resource], "operations": [*operations]}],
        **fields,
    }


def configuration(view, *entries, **annotations):
    return {
        "apiVersion": view.resource.api_version,
        "kind": view.resource.kind,
        "metadata": {"name": view.kruise_name, **({"annotations": annotations} if annotations else {})},
        "webhooks": [*entries],
    }


def small_configurations():
    return [
        configuration(
            MutatingConfiguration,
            entry("mpod", "", "pods", "CREATE", namespaceSelector=_NOT_THE_MANAGER),
            entry("mcloneset", "apps.kruise.io", "clonesets", "CREATE", "UPDATE"),
            template="",
        ),
        configuration(
            ValidatingConfiguration,
            entry("vpod", "", "pods", "UPDATE", "DELETE"),
            entry("vpodeviction", "", "pods/eviction", "CREATE"),
            entry("vcloneset", "apps.kruise.io", "clonesets", "CREATE", "UPDATE", "DELETE"),
        ),
    ]


def aimed_at(port, manifest):
    client_config = {"url": f"https://127.0.0.1:{port}/admit"}
    return manifest | {"webhooks": [each | {"clientConfig": client_config} for each in manifest["webhooks"]]}
