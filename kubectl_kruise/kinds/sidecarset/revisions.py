"""A SidecarSet's revisions. kruise-manager keeps them in its own namespace."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.history import HistoryEntry
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.injection import SIDECAR_HASH_WITHOUT_IMAGE, injection_of
from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot

_VERSION_LABEL = "apps.kruise.io/sidecarset-custom-version"
_RECORDED = ("containers", "initContainers", "volumes", "imagePullSecrets", "patchPodMetadata")


class SidecarRevision(Revision):
    template_path = ()

    @cached_property
    def template(self) -> Json | None:
        spec = value_at(self.raw, "data.spec")
        return recorded(spec) if isinstance(spec, dict) else None


def recorded(spec: Json) -> Json:
    """What a revision keeps of this spec, in the form of a pod template."""
    return {"spec": {key: spec[key] for key in _RECORDED if spec.get(key)}}


def revisions_of(item: SidecarSet, candidates: Iterable[Revision]) -> list[SidecarRevision]:
    """Oldest first."""
    own = (SidecarRevision(each.raw) for each in candidates if each.controller_uid == item.uid)
    return sorted(own, key=lambda each: each.age_order)


def history_of(item: SidecarSet, snapshot: Snapshot) -> list[HistoryEntry]:
    revisions = revisions_of(item, snapshot.all(Revision))
    running = Counter(injection_of(pod, item.name).revision for pod in snapshot.all(Pod) if item.may_select(pod))
    is_unknown = Pod in snapshot.unknown or Pod in snapshot.unknown_elsewhere
    return [
        HistoryEntry(
            revision,
            previous,
            ("update",) if revision.name == item.status.get("latestRevision") else (),
            None if is_unknown else running[revision.name],
        )
        for previous, revision in zip([None, *revisions], revisions, strict=False)
    ]


def restored(raw: Json, template: Json, revision: Revision) -> Json:
    """The SidecarSet with the sidecars of this revision. Its selectors and strategies stay."""
    for key in _RECORDED:
        raw = with_value(raw, f"spec.{key}", template["spec"].get(key))
    # Left as it is, the name of the faulty version would move to the revision that is restored.
    version = revision.labels.get(_VERSION_LABEL)
    if raw["spec"].get("customVersion"):
        raw = with_value(raw, "spec.customVersion", version)
    if _VERSION_LABEL in (labels := raw["metadata"].get("labels") or {}):
        kept = {key: value for key, value in (labels | {_VERSION_LABEL: version}).items() if value is not None}
        raw = with_value(raw, "metadata.labels", kept)
    return raw


def undo_caveats(raw: Json, revision: Revision) -> Iterator[str]:
    """What keeps this revision from pods, once it is restored."""
    item = SidecarSet(raw)
    if item.standstill:
        remedy = f"; then run '{commands.kruise(item, 'rollout resume')}'" if item.update_strategy.get("paused") else ""
        yield f"no running pod goes back yet: {item.standstill}{remedy}"
    if item.amount("partition", 0).number:
        yield f"partition {item.amount('partition', 0)} holds for going back too, so pods may keep the newer sidecar"
    if revision.annotations.get(SIDECAR_HASH_WITHOUT_IMAGE) != item.annotations.get(SIDECAR_HASH_WITHOUT_IMAGE):
        yield "more than an image differs, so pods that have the newer sidecar keep it until they are replaced"
    if item.empty_images:
        yield "a pod in which a hot upgrade has failed keeps the failed image; 'kubectl kruise status' has the fix"
    if item.pinned_revision not in ("", revision.name, revision.labels.get(_VERSION_LABEL)):
        yield f"new pods still get {item.pinned_revision}, which injectionStrategy.revision names"
