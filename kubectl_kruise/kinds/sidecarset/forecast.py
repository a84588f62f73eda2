"""In which pods a change to a SidecarSet restarts the sidecar, and which keep the one that they have."""

from collections.abc import Iterator

from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.common.patches import three_way_merge
from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose.phrases import grouped
from kubectl_kruise.formats.dump.masks import holds_masks
from kubectl_kruise.kind_api.unknown import NO_HARM, Unknown
from kubectl_kruise.kinds.sidecarset.revisions import recorded, revisions_of
from kubectl_kruise.kinds.sidecarset.update import SidecarUpdate, in_update_order, partition_of
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.injection import SIDECAR_HASH_WITHOUT_IMAGE, injection_of
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.pod import TEMPLATE_HASH_LABEL, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import with_webhook_defaults
from kubectl_kruise.simulate.forecast.forecaster import Forecaster, Proposal
from kubectl_kruise.simulate.forecast.sidecars import SidecarForecast, SidecarsOfWorkload

# The fields that a sidecar has and a container has not, each with the values that mean what its absence means.
_OWN_FIELDS: dict[str, tuple[object, ...]] = {
    "podInjectPolicy": ("BeforeAppContainer",),
    "upgradeStrategy": ({"upgradeType": "ColdUpgrade"},),
    "shareVolumePolicy": ({"type": "disabled"},),
    "shareVolumeDevicePolicy": (),
    "transferEnv": (),
    "resourcesPolicy": (),
}


class SidecarForecaster(Forecaster):
    def review(self, proposal: Proposal) -> Iterator[SidecarForecast | Unknown]:
        live = SidecarSet(proposal.live.raw) if proposal.live else None
        try:
            yield _forecast(proposal, live, _applied(proposal.manifest, live))
        except MALFORMED as error:
            raise InvalidField("spec", f"has a field of the wrong type ({error})") from error

    def if_unread(self, subject: Identity, manifest: Json, why: str) -> Unknown:
        reason = f"the pods whose sidecar restarts are unknown, though a SidecarSet recreates none: {why}"
        return Unknown(reason, "run plan on the cluster, as a user who may list the pods of every namespace", NO_HARM)


def _applied(manifest: Json, live: SidecarSet | None) -> SidecarSet:
    """Lists are replaced whole. A field that the manifest lacks stays, unless it was applied last time."""
    spec = manifest.get("spec") or {}
    if live is None:
        return SidecarSet({"metadata": {"name": manifest["metadata"].get("name", "")}, "spec": spec})
    kept = {key: value for key, value in live.spec.items() if key not in recorded(live.spec)["spec"]}
    return SidecarSet(live.raw | {"spec": three_way_merge(live.last_applied.get("spec"), spec, kept)})


def _forecast(proposal: Proposal, live: SidecarSet | None, item: SidecarSet) -> SidecarForecast:
    snapshot = Snapshot(proposal.every(Namespace, None) if item.needs_namespace_labels else ())
    pods = [each for each in proposal.every(Pod, None) if isinstance(each, Pod)]
    after, notes = SidecarUpdate(item, pods, snapshot), []
    kept = dict.fromkeys(after.lacking, "only a new pod is injected")
    restarted: list[Pod] = []
    if live:
        is_hidden = holds_masks(live.containers)
        if is_hidden:
            notes.append("the dump masks some values of its containers; they are taken to be as the manifest has them")
        hashes = _upgradable_hashes(proposal, live, item)

        def can_update(pod: Pod) -> bool:
            return item.counts(pod) and injection_of(pod, item.name).hash_without_image in hashes

        images = {each["name"]: each.get("image") for each in item.containers}
        old = [pod for pod in after.injected if not can_update(pod) or item.images_in(pod) != images]
        waiting = [] if item.standstill else in_update_order(item, old, can_update)
        restarted = waiting[: max(len(waiting) - partition_of(item, after.total), 0)]
        kept |= dict.fromkeys(old, item.standstill or "updateStrategy.selector does not select them")
        kept |= dict.fromkeys(waiting, f"partition {item.amount('partition', 0)} holds them")
        kept |= {pod: "only an image can change in place" for pod in old if not can_update(pod)}
        for pod in restarted:
            del kept[pod]
        notes += _notes(live, item, SidecarUpdate(live, pods, snapshot), len(restarted), len(waiting))
    return SidecarForecast(proposal.subject, live is None, _by_workload(restarted, kept), notes)


def _upgradable_hashes(proposal: Proposal, live: SidecarSet, item: SidecarSet) -> set[str]:
    """The hashes of those versions of it that differ from the new one in nothing but images."""
    wanted = _without_images(item.spec)
    if _agree(_without_images(live.spec), wanted):
        return {live.annotations.get(SIDECAR_HASH_WITHOUT_IMAGE, "")}
    return {
        each.annotations.get(SIDECAR_HASH_WITHOUT_IMAGE, "")
        for each in revisions_of(live, (x for x in proposal.every(Revision, None) if isinstance(x, Revision)))
        if each.template and _agree(_without_images(each.template["spec"]), wanted)
    }


def _without_images(spec: Json) -> list[Json]:
    """Init containers count only if one of them keeps running."""
    inits = spec.get("initContainers") or []
    counted_inits = inits if any(each.get("restartPolicy") == "Always" for each in inits) else []
    return [_defaulted(each) | {"image": ""} for each in (*counted_inits, *(spec.get("containers") or ()))]


def _defaulted(sidecar: Json) -> Json:
    plain = {key: value for key, value in sidecar.items() if key not in _OWN_FIELDS}
    # A sidecar's pull policy follows from its tag, as an init container's does.
    [container] = with_webhook_defaults({"spec": {"initContainers": [plain]}}, NEWEST_VERSION)["spec"]["initContainers"]
    own = {key: sidecar[key] for key, usual in _OWN_FIELDS.items() if sidecar.get(key) and sidecar[key] not in usual}
    return {**container, **own}


def _agree(stored: object, wanted: object) -> bool:
    """A mask may stand for any text."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return stored.keys() == wanted.keys() and all(_agree(stored[key], wanted[key]) for key in stored)
    if isinstance(stored, list) and isinstance(wanted, list):
        return len(stored) == len(wanted) and all(map(_agree, stored, wanted))
    return stored == wanted or (isinstance(stored, str) and holds_masks(stored))


def _notes(live: SidecarSet, item: SidecarSet, before: SidecarUpdate, restarted: int, waiting: int) -> Iterator[str]:
    if before.unseen:
        yield f"{counted(before.unseen, 'more pod')} that it is in could not be read"
    if dropped := [pod for pod in before.injected if not item.may_select(pod)]:
        yield f"it no longer selects {counted(len(dropped), 'pod')}; each keeps its sidecar until it is replaced"
    for key in ("initContainers", "volumes", "imagePullSecrets"):
        if not _is_within(item.spec.get(key) or [], live.spec.get(key) or []):
            yield f"a change to {key} reaches only new pods"
    if restarted:
        limit = item.amount("maxUnavailable", 1).describe(before.total)
        hot = "; a hot upgrade starts the new container before it stops the old" if item.empty_images else ""
        yield f"maxUnavailable is {limit}, over all workloads together{hot}"
        if down := [pod for pod in before.matched if not pod.is_ready]:
            yield f"not ready now: {counted(len(down), 'pod')}; any that stays so uses up maxUnavailable"
    if 0 < restarted < waiting and item.update_strategy.keys() & {"priorityStrategy", "scatterStrategy"}:
        yield "its priority or scatter strategy may choose other pods than these, though as many"


def _is_within(wanted: object, stored: object) -> bool:
    """What is stored has defaults besides."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return all(_is_within(value, stored.get(key)) for key, value in wanted.items())
    if isinstance(stored, list) and isinstance(wanted, list):
        return len(stored) == len(wanted) and all(map(_is_within, wanted, stored))
    return _agree(stored, wanted) or not (stored or wanted)


def _by_workload(restarted: list[Pod], kept: dict[Pod, str]) -> list[SidecarsOfWorkload]:
    groups = grouped(sorted([*restarted, *kept], key=lambda pod: pod.name), _workload_of)
    return [
        SidecarsOfWorkload(
            workload,
            [pod.name for pod in pods if pod not in kept],
            {why: [x.name for x in each] for why, each in grouped(filter(kept.get, pods), kept.__getitem__).items()},
        )
        for workload, pods in sorted(groups.items(), key=lambda entry: (entry[0].namespace, entry[0].name))
    ]


def _workload_of(pod: Pod) -> Identity:
    reference = pod.controller_reference
    owner = Identity.of_owner(reference, pod.namespace) if reference else Identity.of(pod)
    suffix = f"-{pod.labels.get(TEMPLATE_HASH_LABEL)}"
    if owner.kind == "ReplicaSet" and owner.name.endswith(suffix):
        return owner._replace(kind="Deployment", name=owner.name.removesuffix(suffix))
    return owner
