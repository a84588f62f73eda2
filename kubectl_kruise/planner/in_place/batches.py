"""Applies a change to a pod's containers, one batch of launch priority at a time."""

import re
from collections.abc import Mapping
from dataclasses import replace

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.in_place_record import (
    GRACE_ANNOTATION,
    LEGACY_ANNOTATIONS,
    STATE_ANNOTATION,
    ContainerChanges,
    InPlaceState,
)
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action, pod_patch
from kubectl_kruise.planner.context import PlanContext
from kubectl_kruise.planner.in_place.completion import image_progress
from kubectl_kruise.planner.in_place.container_restarts import RESTARTS_ANNOTATION, encode_restarts, read_restarts
from kubectl_kruise.planner.in_place.restarts import restarts_after

FIRST_SERVER_WITH_RESIZE = (1, 32)


def apply_batch(
    pod: Pod, state: InPlaceState, changes: ContainerChanges, metadata: Json, reason: str, context: PlanContext
) -> tuple[Action, ...]:
    """The writes for the next batch of `changes`. `metadata` goes with them, and the rest is kept in the state."""
    names = _next_batch(pod, changes)
    batch, rest = changes.only(names), changes.only(changes.names - names)
    statuses = pod.container_statuses
    before = {name: statuses[name].get("imageID", "") for name in batch.images if name in statuses}
    state = replace(
        state,
        image_ids_before={**before, **state.image_ids_before},
        remaining=rest,
        required_ready=tuple(sorted(names)) if rest.names else (),
        batches=(*state.batches, {"timestamp": format_time(context.now), "containers": sorted(names)}),
    )
    records = record_metadata(pod, state), restarts_metadata(pod, state, batch.images, context)
    patch: Json = {"metadata": merged_metadata(metadata, *batch.metadata.values(), *records)}
    containers: dict[str, Json] = {name: {"image": image} for name, image in batch.images.items()}
    resized = _new_resources(pod, batch)
    resize: tuple[Action, ...] = ()
    if resized and context.server_version >= FIRST_SERVER_WITH_RESIZE:
        action = pod_patch(pod, {"spec": _spec(pod, resized)}, f"resize: {reason}", subresource="resize")
        resize = (replace(action, changes_containers=True),)
    else:
        containers = {name: containers.get(name, {}) | resized.get(name, {}) for name in {*containers, *resized}}
    if spec := _spec(pod, containers):
        patch["spec"] = spec
    return *resize, replace(pod_patch(pod, patch, reason), changes_containers="spec" in patch)


def record_metadata(pod: Pod, state: InPlaceState | None, grace: str | None = None) -> Json:
    """The annotations that store this state and grace period, and drop those that they supersede."""
    values = {GRACE_ANNOTATION: grace} | ({STATE_ANNOTATION: state.encode()} if state else {})
    values |= {LEGACY_ANNOTATIONS[key]: None for key in values}
    return {"annotations": {key: value for key, value in values.items() if value or key in pod.annotations}}


def restarts_metadata(pod: Pod, state: InPlaceState, images: Mapping[str, str], context: PlanContext) -> Json:
    """The note of the restarts that these images call for, and of those that the node still owes an earlier update."""
    before = pod.in_place.state
    restarts = restarts_after(pod, images, image_progress(pod, before, context.manager) if before else ())
    if before and before.batches and before.batches == state.batches[:-1]:
        # The official record goes on listing the containers of this update's earlier batches.
        restarts = read_restarts(pod) | restarts
    note = encode_restarts(restarts, state)
    return {"annotations": {RESTARTS_ANNOTATION: note}} if note or RESTARTS_ANNOTATION in pod.annotations else {}


def merged_metadata(*parts: Json) -> Json:
    merged: Json = {}
    for part in parts:
        for key, value in part.items():
            merged[key] = {**merged.get(key, {}), **value} if key in ("labels", "annotations") else value
    return merged


def _spec(pod: Pod, fields_by_container: dict[str, Json]) -> Json:
    # A name that the pod lacks would add a container, and a different order would move one.
    names = [container["name"] for container in pod.containers if container["name"] in fields_by_container]
    return {"containers": [{"name": name, **fields_by_container[name]} for name in names]} if names else {}


def _new_resources(pod: Pod, batch: ContainerChanges) -> dict[str, Json]:
    resized: dict[str, Json] = {}
    for container in pod.containers:
        for bound, wanted in batch.resources.get(container["name"], {}).items():
            present = (container.get("resources") or {}).get(bound) or {}
            if values := {key: value for key, value in wanted.items() if not _same_quantity(present.get(key), value)}:
                resized.setdefault(container["name"], {"resources": {}})["resources"][bound] = values
    return resized


def _same_quantity(one: object, other: object) -> bool:
    try:
        return parse_quantity(one) == parse_quantity(other)
    except ValueError:
        return False


def _next_batch(pod: Pod, changes: ContainerChanges) -> set[str]:
    priorities = {each["name"]: _launch_priority(each) for each in pod.containers if each["name"] in changes.names}
    highest = max((priority for priority in priorities.values() if priority is not None), default=None)
    batch = {name for name in changes.names if priorities.get(name) in (None, highest)}
    # A label changes for the whole pod at once, so all containers that read it go together.
    keys = {
        name: {(section, key) for section in maps for key in maps[section]} for name, maps in changes.metadata.items()
    }
    while True:
        shared = {key for name in batch for key in keys.get(name, ())}
        joining = {name for name, own in keys.items() if own & shared} - batch
        if not joining:
            return batch
        batch |= joining


def _launch_priority(container: Json) -> int | None:
    for variable in container.get("env") or ():
        if variable.get("name") == "KRUISE_CONTAINER_BARRIER":
            key = ((variable.get("valueFrom") or {}).get("configMapKeyRef") or {}).get("key") or ""
            if match := re.fullmatch(r"p_(-?[0-9]{1,19})", key):
                return int(match[1])
    return None
