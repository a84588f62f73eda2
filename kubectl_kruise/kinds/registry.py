"""The only list of kinds. A bare name means the first, and lists of mixed kinds come in this order."""

from kubectl_kruise.kind_api.registry import KindEntry, Registry
from kubectl_kruise.model import resources
from kubectl_kruise.model.resources import Resource


def _kind(resource: Resource, names: str, folder: str, attribute: str = "KIND", **traits: bool) -> KindEntry:
    return KindEntry(resource, tuple(names.split()), f"{__package__}.{folder}.kind:{attribute}", **traits)


def _custom(resource: Resource, *short_names: str, **traits: bool) -> KindEntry:
    """A kind that shares its name with no native one, and whose folder has that name too."""
    name = resource.kind.lower()
    return _kind(resource, " ".join([name, resource.plural, *short_names]), name, "KIND", **traits)


def _other(resource: Resource) -> KindEntry:
    return _kind(resource, f"{resource.kind.lower()} {resource.plural}", "others", resource.kind.upper())


def _apps(kind: str, *, namespaced: bool = True) -> Resource:
    return Resource("apps.kruise.io", "v1alpha1", f"{kind.lower()}s", kind, namespaced)


KINDS = Registry(
    _custom(resources.CLONESETS, "clone", has_planner=True, has_template=True),
    _kind(resources.ADVANCED_STATEFULSETS, "asts", "statefulset", has_planner=True, has_template=True),
    _kind(
        resources.NATIVE_STATEFULSETS,
        "statefulset statefulsets sts",
        "statefulset",
        "NATIVE",
        has_planner=True,
        has_template=True,
    ),
    _kind(resources.ADVANCED_DAEMONSETS, "ads daemon", "daemonset", has_planner=True, has_template=True),
    _kind(resources.NATIVE_DAEMONSETS, "daemonset daemonsets ds", "daemonset", "NATIVE", has_planner=True),
    _custom(resources.BATCH_RELEASES, has_planner=True),
    _kind(resources.DEPLOYMENTS, "deployment deployments deploy", "deployment", has_template=True),
    _custom(resources.ROLLOUTS),
    _custom(_apps("BroadcastJob"), "bcj"),
    _custom(_apps("ContainerRecreateRequest"), "crr"),
    _custom(_apps("AdvancedCronJob"), "acj"),
    _custom(_apps("ResourceDistribution", namespaced=False), "distributor"),
    _custom(resources.UNITED_DEPLOYMENTS, "ud"),
    _custom(resources.SIDECARSETS),
    _custom(_apps("PodProbeMarker")),
    _custom(_apps("ImagePullJob")),
    _custom(resources.UNAVAILABLE_BUDGETS, "pub"),
    _custom(_apps("WorkloadSpread"), "ws"),
    _other(_apps("EphemeralJob")),
    _other(_apps("ImageListPullJob")),
    _other(_apps("NodeImage", namespaced=False)),
    _other(_apps("NodePodProbe", namespaced=False)),
    _other(_apps("PersistentPodState")),
    _other(Resource("rollouts.kruise.io", "v1alpha1", "rollouthistories", "RolloutHistory")),
    _other(Resource("rollouts.kruise.io", "v1alpha1", "trafficroutings", "TrafficRouting")),
)
