"""Webhook configurations shaped like kruise-manager's, with nobody serving them."""

from kubectl_kruise.common.patches import patched
from kubectl_kruise.kube.errors import WebhookUnreachable
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.model.webhooks import CONFIGURATIONS, MutatingConfiguration, ValidatingConfiguration
from kubectl_kruise.planner.rescue.patches import RescueScope, opening
from tests.support import builders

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


def rescued(namespace, now):
    """The mutating configuration as `rescue start` leaves it."""
    raw = small_configurations()[0]
    change = opening(MutatingConfiguration(raw), RescueScope(namespace, {}), now, fills_template=True)
    return MutatingConfiguration(patched(raw, change.patch))


class Outage:
    def __init__(self, cluster, manifests):
        self.cluster, self.manifests = cluster, manifests

    def begin(self):
        for manifest in self.manifests:
            self.cluster.create(manifest)
        self.cluster.eventually(lambda: not self.admits_pods())
        self.original = self.configurations()

    def admits_pods(self, namespace=None):
        try:
            self.cluster.client.create(PODS, namespace or self.cluster.namespace, builders.pod("try"), dry_run=True)
        except WebhookUnreachable:
            return False
        return True

    def configurations(self):
        found = (self.cluster.get(view.resource, view.kruise_name) for view in CONFIGURATIONS)
        return [(each["metadata"].get("annotations") or {}, each["webhooks"]) for each in found]

    def edit(self, view, patch, **options):
        self.cluster.patch(view.resource, view.kruise_name, patch, **options)

    def end(self):
        for view in CONFIGURATIONS:
            if self.cluster.get(view.resource, view.kruise_name):
                self.cluster.delete(view.resource, view.kruise_name)
        self.cluster.eventually(lambda: self.admits_pods("default"))
