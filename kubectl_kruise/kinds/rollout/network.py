"""The objects through which a Rollout routes traffic. It starts no release until all of them exist."""

from typing import NamedTuple

from kubectl_kruise.kinds.batchrelease.references import Reference
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.snapshot import Snapshot

ROUTING_ANNOTATION = "rollouts.kruise.io/trafficrouting"


class Ingress(Object):
    resource = Resource("networking.k8s.io", "v1", "ingresses", "Ingress")


class HTTPRoute(Object):
    resource = Resource("gateway.networking.k8s.io", "v1", "httproutes", "HTTPRoute")


TrafficRouting = KINDS[KINDS.resource("trafficrouting")].view
NETWORK_VIEWS: tuple[type[Object], ...] = (Service, Ingress, HTTPRoute, TrafficRouting)


class Absences(NamedTuple):
    missing: list[Reference]
    # Those that could not be looked for, such as Istio's.
    unchecked: list[Reference]


def references(rollout: KruiseRollout) -> list[Reference]:
    # The controller uses the first entry only.
    routing: Json = next(iter(rollout.strategy.get("trafficRoutings") or ()), {})
    names = (
        routing.get("service"),
        value_at(routing, "ingress.name"),
        value_at(routing, "gateway.httpRouteName"),
        rollout.strategy.get("trafficRoutingRef") or rollout.annotations.get(ROUTING_ANNOTATION),
    )
    named = ((view.resource, name) for view, name in zip(NETWORK_VIEWS, names, strict=True) if name)
    custom = filter(None, map(Reference.read, routing.get("customNetworkRefs") or ()))
    return [*(Reference(resource.group, resource.kind, str(name)) for resource, name in named), *custom]


def absences(rollout: KruiseRollout, snapshot: Snapshot) -> Absences:
    found = Absences([], [])
    for reference in references(rollout):
        view = next(filter(reference.is_of, NETWORK_VIEWS), None)
        if not (view and snapshot.get(view, rollout.namespace, reference.name)):
            (found.missing if view and view not in snapshot.unknown else found.unchecked).append(reference)
    return found
