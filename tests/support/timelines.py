"""Events and volumes as the real controllers leave them, and the timeline of a world."""

from itertools import count

from kubectl_kruise.common.times import format_time
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.render.timeline import timeline_json
from kubectl_kruise.timeline.records import Records
from kubectl_kruise.timeline.story import story_of
from kubectl_kruise.timeline.target import find_trail, parse_target

_numbers = count()


def add_event(world, about, reason, message, by="cloneset-controller", **fields):
    stamp = format_time(world.now)
    raw = {
        "metadata": {"name": f"event-{next(_numbers)}", "namespace": about.namespace or "default"},
        "involvedObject": about.reference() | {"namespace": about.namespace},
        "reason": reason,
        "message": message,
        "type": "Normal",
        "source": {"component": by},
        "firstTimestamp": stamp,
        "lastTimestamp": stamp,
        **fields,
    }
    world.snapshot.put(Event(raw))


def add_volume(world, pvc, policy="Retain", phase="Released", name=None):
    spec = {
        "persistentVolumeReclaimPolicy": policy,
        "claimRef": {"namespace": pvc.namespace, "name": pvc.name, "uid": pvc.uid},
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
    }
    status = {"phase": phase, "lastPhaseTransitionTime": format_time(world.now)}
    world.snapshot.put(Volume({"metadata": {"name": name or f"pv-{pvc.name}"}, "spec": spec, "status": status}))


def add_manager(world, manager, fields, **entry):
    """`fields` are those of the spec, as managedFields write them."""
    entry = {"manager": manager, "operation": "Update", "time": format_time(world.now), **entry}
    entry |= {"apiVersion": world.workload.raw["apiVersion"], "fieldsV1": {"f:spec": fields}}
    world.workload.metadata.setdefault("managedFields", []).append(entry)


def story(world, target="web", since=0):
    trail = find_trail(Records(world.snapshot, KINDS), parse_target(target.split(), KINDS, "default"))
    return story_of(trail, since)


def timeline(world, target="web", since=0):
    return timeline_json(story(world, target, since), world.now)


def told(document, saying):
    return [entry for entry in document["entries"] if saying in entry["what"]]
