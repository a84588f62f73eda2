"""Kruise's admission webhooks, and the endpoints that serve them."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot

SERVICE_LABEL = "kubernetes.io/service-name"
_GROUP = "admissionregistration.k8s.io"


class Webhook(NamedTuple):
    configuration: "WebhookConfiguration"
    raw: Json

    @property
    def name(self) -> str:
        return self.raw.get("name") or ""

    @property
    def fails_closed(self) -> bool:
        return self.raw.get("failurePolicy") != "Ignore"

    @property
    def service(self) -> tuple[str, str] | None:
        """Its namespace and name. None for a webhook that is called by URL."""
        service = (self.raw.get("clientConfig") or {}).get("service")
        return (service.get("namespace", ""), service.get("name", "")) if service else None

    def operations_on(self, resource: Resource) -> set[str]:
        return {
            operation
            for rule in self.raw.get("rules") or ()
            if {resource.group, "*"} & set(rule.get("apiGroups") or ())
            and {resource.plural, "*", "*/*"} & set(rule.get("resources") or ())
            for operation in rule.get("operations") or ()
        }

    def covers(self, namespace_labels: Mapping[str, str], labels: Mapping[str, str]) -> bool:
        return all(
            Selector.from_json(self.raw.get(field), field).matches(given)
            for field, given in (("namespaceSelector", namespace_labels), ("objectSelector", labels))
        )


class WebhookConfiguration(Object):
    kruise_name: ClassVar[str]

    @property
    def webhooks(self) -> list[Webhook]:
        return [Webhook(self, raw) for raw in self.raw.get("webhooks") or ()]


class MutatingConfiguration(WebhookConfiguration):
    resource = Resource(_GROUP, "v1", "mutatingwebhookconfigurations", "MutatingWebhookConfiguration", False)
    kruise_name = "kruise-mutating-webhook-configuration"


class ValidatingConfiguration(WebhookConfiguration):
    resource = Resource(_GROUP, "v1", "validatingwebhookconfigurations", "ValidatingWebhookConfiguration", False)
    kruise_name = "kruise-validating-webhook-configuration"


CONFIGURATIONS: tuple[type[WebhookConfiguration], ...] = (MutatingConfiguration, ValidatingConfiguration)


class EndpointSlice(Object):
    resource = Resource("discovery.k8s.io", "v1", "endpointslices", "EndpointSlice")

    @property
    def has_ready_endpoint(self) -> bool:
        # An endpoint that does not say counts as ready.
        return any((each.get("conditions") or {}).get("ready") is not False for each in self.raw.get("endpoints") or ())


def kruise_webhooks(snapshot: Snapshot) -> list[Webhook]:
    found = (snapshot.get(view, "", view.kruise_name) for view in CONFIGURATIONS)
    return [webhook for configuration in found if configuration for webhook in configuration.webhooks]


def is_mutated(resource: Resource, snapshot: Snapshot) -> bool:
    """Whether Kruise's mutating webhook is known to be installed for this resource."""
    configuration = snapshot.get(MutatingConfiguration, "", MutatingConfiguration.kruise_name)
    return any(webhook.operations_on(resource) for webhook in (configuration.webhooks if configuration else ()))


def is_served(service: tuple[str, str], snapshot: Snapshot) -> bool:
    namespace, name = service
    slices = snapshot.all(EndpointSlice, namespace)
    return any(each.labels.get(SERVICE_LABEL) == name and each.has_ready_endpoint for each in slices)
