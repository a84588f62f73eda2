"""The commands that get at the data of a deleted PVC. None of them deletes anything."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.diagnose import commands
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kind_api.traces import Reuse
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.timeline.pvcs import Fate, Loss
from kubectl_kruise.timeline.records import Subject
from kubectl_kruise.timeline.trail import PVCOrigin, Trail, pvc_template_names

_RETAIN = {"spec": {"persistentVolumeReclaimPolicy": "Retain"}}


def can_be_helped(loss: Loss) -> bool:
    if loss.volume is None or loss.volume.is_deleting:
        return False
    # Once another PVC has had it or reserved it, the data is no longer this one's.
    claimed = loss.volume.pvc_reference
    is_untouched = claimed.get("uid", loss.uid) == loss.uid and claimed.get("name", loss.name).startswith(loss.name)
    return is_untouched and (loss.fate is Fate.DOOMED or (loss.fate is Fate.RETAINED and not loss.is_terminating))


def commands_for(trail: Trail, losses: Sequence[Loss], *, scales_out: bool) -> Iterator[Command]:
    """In the order to run them in. The pods come last, or their controller would give them new PVCs."""
    for loss in losses:
        if loss.volume and loss.fate is Fate.DOOMED:
            purpose = f"Keep the volume of {loss.name}, if it is not too late, and then ask again"
            yield Command(purpose, commands.patch([loss.volume], _RETAIN))
    retained = [each for each in losses if each.fate is Fate.RETAINED]
    names = _free_names(trail, retained)
    origins = {each: origin for each in retained if names[each] == each.name and (origin := _vacancy(trail, each))}
    reuses: dict[Subject, Reuse] = {}
    for owner in dict.fromkeys(origin.owner for origin in origins.values()):
        pods = sorted({origin.pod for origin in origins.values() if origin.owner == owner})
        # No controller would act on an invalid spec, so such a workload gets nothing back.
        with suppress(InvalidField):
            if owner.kind.traces.reuse and (reuse := owner.kind.traces.reuse(owner.live, pods)):
                reuses[owner] = reuse
    for loss in retained:
        origin = origins.get(loss)
        metadata = reuses[origin.owner].metadata[origin.pod] if origin and origin.owner in reuses else None
        yield from _bind(trail.namespace, names[loss], loss.volume, metadata) if loss.volume else ()
    for owner, reuse in reuses.items() if scales_out else ():
        # An owner would set the replicas back.
        if owner.live and reuse.replicas and not owner.live.controller_uid:
            flags = f"--current-replicas={owner.live.spec.get('replicas', 1)}", f"--replicas={reuse.replicas}"
            purpose = "Scale out, so that pods mount them. A later scale-in may delete the PVCs again"
            yield Command(purpose, commands.on([owner.live], "scale", *flags))


def _free_names(trail: Trail, losses: Sequence[Loss]) -> dict[Loss, str]:
    """Its own name if that is surely free. The latest of several PVCs of one name has the first right to it."""
    taken = {pvc.name for pvc in trail.snapshot.all(PVC, trail.namespace)}
    taken.update(() if trail.records.knows(PVC) else (loss.name for loss in losses))
    names = {}
    for loss in sorted(losses, key=lambda each: -(each.time or 0)):
        candidates = (loss.name, f"{loss.name}-restored", *(f"{loss.name}-restored{n + 2}" for n in range(len(taken))))
        names[loss] = next(each for each in candidates if each not in taken)
        taken.add(names[loss])
    return names


def _vacancy(trail: Trail, loss: Loss) -> PVCOrigin | None:
    """Its place, if the workload still has that PVC template and could make that pod again."""
    origin = trail.origin_of(loss.name)
    if not (origin and origin.owner.live and trail.records.knows(Pod)) or origin.owner.live.is_deleting:
        return None
    is_vacant = trail.snapshot.get(Pod, trail.namespace, origin.pod) is None
    return origin if is_vacant and origin.template in pvc_template_names(origin.owner.live) else None


def _bind(namespace: str, name: str, volume: Volume, metadata: Json | None) -> Iterator[Command]:
    reserved = {"namespace": namespace, "name": name}
    if uid := volume.pvc_reference.get("uid"):
        # With no claimRef at all, any waiting PVC in the cluster could take the data.
        operations = [
            {"op": "test", "path": "/spec/claimRef/uid", "value": uid},
            {"op": "test", "path": "/spec/persistentVolumeReclaimPolicy", "value": "Retain"},
            {"op": "replace", "path": "/spec/claimRef", "value": reserved},
        ]
        line = commands.on([volume], "patch", "--type=json", "-p", commands.compact(operations))
        yield Command(f"Reserve the volume for PVC {name}", line)
    spec = {
        "volumeName": volume.name,
        # Left out, it would be the default class, which the volume may not have.
        "storageClassName": volume.spec.get("storageClassName") or "",
        "accessModes": volume.spec.get("accessModes"),
        "volumeMode": volume.spec.get("volumeMode") or "Filesystem",
        "resources": {"requests": {"storage": volume.capacity}},
    }
    if attributes := volume.spec.get("volumeAttributesClassName"):
        spec["volumeAttributesClassName"] = attributes
    manifest = {
        "apiVersion": "v1",
        "kind": PVC.resource.kind,
        "metadata": {"name": name, **(metadata or {})},
        "spec": spec,
    }
    line = f"printf %s {shlex.quote(commands.compact(manifest))} | {commands.kubectl(namespace, 'create', '-f', '-')}"
    use = "for its pod to come back to" if metadata is not None else "which you can mount in any pod to copy the data"
    yield Command(f"Create that PVC, {use}" if uid else f"Create PVC {name}, {use}", line)
