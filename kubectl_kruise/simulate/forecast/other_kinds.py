"""The harm that a Kruise object which we cannot forecast could do."""

from collections.abc import Callable
from typing import Any

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.batchrelease.references import Reference
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.manager import NEWEST_RELEASE
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import BATCH_RELEASES, CLONESETS, ROLLOUTS, UNITED_DEPLOYMENTS, Json
from kubectl_kruise.model.template import with_webhook_defaults
from kubectl_kruise.simulate.forecast.unknown import ANY_HARM, Harm, Unknown

# These delete no PVC, and leave the running pods of workloads alone.
_HARMLESS = {
    *("AdvancedCronJob", "BroadcastJob", "EphemeralJob", "ImageListPullJob", "ImagePullJob", "NodeImage"),
    *("NodePodProbe", "PersistentPodState", "PodProbeMarker", "PodUnavailableBudget", "ResourceDistribution"),
    *("RolloutHistory", "TrafficRouting"),
}
# These act on running pods, and never on PVCs.
_TOUCHING_PODS = {"ContainerRecreateRequest", "SidecarSet", "WorkloadSpread"}
CLUSTER_SCOPED = {"SidecarSet", "ResourceDistribution", "NodeImage", "NodePodProbe"}
# What a webhook or the server fills in when a manifest leaves it out.
_DEFAULTS = (
    *(("revisionHistoryLimit", 10), ("type", "Manual"), ("minReplicas", 0)),
    *(("volumeMode", "Filesystem"), ("phase", "Pending")),
)
_RECREATE = frozenset([Harm.RECREATE])


def is_kruise(manifest: Json) -> bool:
    return "kruise.io" in manifest["apiVersion"].lower()


def is_harmless(subject: Identity) -> bool:
    return subject.kind in _HARMLESS


def unmodelled(subject: Identity, manifest: Json, live: Object | None, has_pvcs: Callable[[Identity], bool]) -> Unknown:
    """`has_pvcs` says whether a live workload owns PVCs, by itself or through the workloads that it owns."""
    spec = manifest.get("spec") or {}
    # These kinds gain too many defaults to list, and a field that they lose recreates no pod.
    is_part = live and subject.kind in _TOUCHING_PODS and _is_within(spec, live.spec)
    if is_part or (live and _essence(live.spec) == _essence(spec)):
        return Unknown(f"{_not_modelled(subject)}, but the live one has this spec already", "", frozenset())
    if live is None and subject.is_of(UNITED_DEPLOYMENTS, ROLLOUTS):
        return Unknown(f"{_not_modelled(subject)}, but it is new, and so touches no pod of today", "", frozenset())
    if live and subject.is_of(ROLLOUTS) and live.status.get("phase") == "Healthy":
        return Unknown(f"{_not_modelled(subject)}, but it has no release under way", "", frozenset())
    if live and subject.is_of(UNITED_DEPLOYMENTS):
        is_at_stake = has_pvcs(subject) or _templates_pvcs(live.spec)
        remedy = "run plan on one of its workloads with the same change, and then pass --allow-unknown"
        return Unknown(
            f"{_not_modelled(subject)}, and its spec changes", remedy, ANY_HARM if is_at_stake else _RECREATE
        )
    if subject.is_of(BATCH_RELEASES, ROLLOUTS) and (target := _target(manifest, subject.namespace)):
        is_at_stake = target.is_of(CLONESETS) and has_pvcs(target)
        reason = f"{_not_modelled(subject)}, and it may update more pods of {target.target}"
        remedy = f"run plan on {target.target} with its partition at 0, and then pass --allow-unknown"
        return Unknown(reason, remedy, ANY_HARM if is_at_stake else _RECREATE)
    return by_kind_alone(subject)


def by_kind_alone(subject: Identity, why_unread: str = "") -> Unknown:
    if is_harmless(subject):
        return Unknown(f"{_not_modelled(subject)}; it deletes no PVC and recreates no workload's pod", "", frozenset())
    harms = _RECREATE if subject.kind in _TOUCHING_PODS else ANY_HARM
    if why_unread:
        reason = f"{_not_modelled(subject)}, and the live one was not read to see if it changes: {why_unread}"
        return Unknown(reason, "run plan on the cluster, as a user who may read it", harms)
    return Unknown(_not_modelled(subject), "check the change yourself, and then pass --allow-unknown", harms)


def _not_modelled(subject: Identity) -> str:
    return f"plan does not model the kind {subject.kind}"


def _target(manifest: Json, namespace: str) -> Identity | None:
    spec = manifest.get("spec")
    if not isinstance(spec, dict):
        return None
    # v1alpha1 nests the reference one level deeper.
    holders = (spec, spec.get("objectRef"), spec.get("targetReference"))
    found = (Reference.read(each.get("workloadRef")) for each in holders if isinstance(each, dict))
    return next((Identity(each.group, each.kind, namespace, each.name) for each in found if each), None)


def _templates_pvcs(spec: Json) -> bool:
    template = (spec.get("template") or {}).get("cloneSetTemplate") or {}
    return bool((template.get("spec") or {}).get("volumeClaimTemplates"))


def _is_within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(_is_within(each, whole.get(key)) for key, each in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(_is_within, part, whole))
    return bool(part == whole or not (part or whole))


def _essence(value: Any) -> Any:
    """A spec without what is empty or a default. If the manifest's equals the live one, no merge changes anything."""
    if isinstance(value, list):
        return [_essence(each) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("spec"), dict) and "containers" in value["spec"]:
        try:
            return with_webhook_defaults(value, NEWEST_RELEASE)
        except InvalidField:
            return value
    fields = ((key, _essence(each)) for key, each in value.items() if (key, each) not in _DEFAULTS)
    return {key: each for key, each in fields if each not in (None, "", {}, [])}
