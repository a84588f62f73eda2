"""The kinds that everyday commands handle themselves, and the words for them."""

import re
from collections.abc import Iterable

from kubectl_kruise.model.resources import (
    ADVANCED_DAEMONSETS,
    ADVANCED_STATEFULSETS,
    BATCH_RELEASES,
    CLONESETS,
    DEPLOYMENTS,
    NATIVE_STATEFULSETS,
    ROLLOUTS,
    SIDECARSETS,
    UNAVAILABLE_BUDGETS,
    Json,
    Resource,
)


def _apps(kind: str, *, namespaced: bool = True) -> Resource:
    return Resource("apps.kruise.io", "v1alpha1", f"{kind.lower()}s", kind, namespaced)


BROADCAST_JOBS = _apps("BroadcastJob")
ADVANCED_CRONJOBS = _apps("AdvancedCronJob")
RECREATE_REQUESTS = _apps("ContainerRecreateRequest")
DISTRIBUTIONS = _apps("ResourceDistribution", namespaced=False)
UNITED_DEPLOYMENTS = _apps("UnitedDeployment")
PROBE_MARKERS = _apps("PodProbeMarker")
IMAGE_PULL_JOBS = _apps("ImagePullJob")

WORKLOADS = (CLONESETS, ADVANCED_STATEFULSETS, ADVANCED_DAEMONSETS)
# kubectl edits these, unless a release controls one: it would not keep the hold.
NATIVE_RELEASABLE = (DEPLOYMENTS, NATIVE_STATEFULSETS)
TEMPLATED = (*WORKLOADS, *NATIVE_RELEASABLE)
KRUISE_KINDS = (
    *(*WORKLOADS, ROLLOUTS, BROADCAST_JOBS, RECREATE_REQUESTS, ADVANCED_CRONJOBS, DISTRIBUTIONS),
    *(UNITED_DEPLOYMENTS, SIDECARSETS, PROBE_MARKERS, IMAGE_PULL_JOBS, UNAVAILABLE_BUDGETS, BATCH_RELEASES),
)
_SHORT_NAMES = {
    CLONESETS: ("clone",),
    ADVANCED_STATEFULSETS: ("asts",),
    ADVANCED_DAEMONSETS: ("ads", "daemon"),
    BROADCAST_JOBS: ("bcj",),
    ADVANCED_CRONJOBS: ("acj",),
    RECREATE_REQUESTS: ("crr",),
    DISTRIBUTIONS: ("distributor",),
    UNITED_DEPLOYMENTS: ("ud",),
    UNAVAILABLE_BUDGETS: ("pub",),
    DEPLOYMENTS: ("deploy",),
    NATIVE_STATEFULSETS: ("sts",),
}
_NATIVE_SHORT_NAMES = ("all", "po", "rc", "rs", "deploy", "sts", "ds", "cj", "svc")
_NATIVE_KINDS = ("pod", "replicationcontroller", "replicaset", "deployment", "statefulset", "daemonset")
_NATIVE_WORDS = {
    *_NATIVE_SHORT_NAMES,
    *(kind + ending for kind in (*_NATIVE_KINDS, "job", "cronjob", "service") for ending in ("", "s")),
}


def resource_spelt(spelling: str, resources: Iterable[Resource] = KRUISE_KINDS) -> Resource | None:
    """By a short name, singular or plural, with or without `.group` or `.version.group`, in any letter case."""
    word, _, qualifier = spelling.lower().partition(".")
    group = re.sub(r"^v\d+((alpha|beta)\d+)?\.", "", qualifier)
    for resource in resources:
        is_native_word = not group and word in _NATIVE_WORDS and resource in KRUISE_KINDS
        is_meant = word in (resource.plural, resource.kind.lower(), *_SHORT_NAMES.get(resource, ()))
        if is_meant and group in ("", resource.group) and not is_native_word:
            return resource
    return None


def is_type(word: str) -> bool:
    """Whether a word on its own names a type. Any other is the name of a CloneSet."""
    return "," in word or word.lower().partition(".")[0] in _NATIVE_WORDS or resource_spelt(word) is not None


def resource_of(item: Json, resources: Iterable[Resource] = (*KRUISE_KINDS, *NATIVE_RELEASABLE)) -> Resource | None:
    """The entry of `resources` that an object, or a reference to one, belongs to, whatever its version."""
    identity = str(item.get("apiVersion")).rpartition("/")[0], item.get("kind")
    return next((each for each in resources if (each.group, each.kind) == identity), None)


def qualified_name(item: Json) -> str:
    """As in kubectl's success lines: `cloneset.apps.kruise.io/web`."""
    group = item["apiVersion"].rpartition("/")[0]
    return f"{item['kind'].lower()}{'.' if group else ''}{group}/{item['metadata'].get('name', '')}"


def is_alpha(item: Json) -> bool:
    return str(item["apiVersion"]).endswith("/v1alpha1")
