"""The annotations in which an in-place update keeps its progress, so that any controller can finish it."""

import base64
import binascii
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.resources import Json

STATE_ANNOTATION = "apps.kruise.io/inplace-update-state"
GRACE_ANNOTATION = "apps.kruise.io/inplace-update-grace"
RUNTIME_ANNOTATION = "apps.kruise.io/runtime-containers-meta"
# Early releases wrote these; they are still read, and removed.
LEGACY_ANNOTATIONS = {STATE_ANNOTATION: "inplace-update-state", GRACE_ANNOTATION: "inplace-update-grace"}
RECORD_ANNOTATIONS = frozenset((*LEGACY_ANNOTATIONS, *LEGACY_ANNOTATIONS.values()))
# The end of the year 9999. A zone offset can name a later instant, which could not be written back.
_LAST_INSTANT = 253402300799


@dataclass(frozen=True, slots=True)
class ContainerChanges:
    """New values by container name. `metadata` holds the labels and annotations that its env reads."""

    images: Mapping[str, str] = field(default_factory=dict)
    metadata: Mapping[str, Json] = field(default_factory=dict)
    resources: Mapping[str, Json] = field(default_factory=dict)

    @classmethod
    def read(cls, fields: Fields, images: str, metadata: str, resources: str) -> "ContainerChanges":
        by_metadata, by_resources = fields.section(metadata), fields.section(resources)
        return cls(
            fields.text_map(images),
            {name: _maps(by_metadata.section(name), "labels", "annotations") for name in by_metadata.raw},
            {name: _maps(by_resources.section(name), "limits", "requests") for name in by_resources.raw},
        )

    def encode(self, images: str, metadata: str, resources: str) -> Json:
        stamped = {
            name: {"creationTimestamp": None, **{key: maps[key] for key in ("labels", "annotations") if key in maps}}
            for name, maps in _sorted(self.metadata).items()
        }
        return {images: _sorted(self.images), metadata: stamped, resources: _sorted(self.resources)}

    @property
    def names(self) -> set[str]:
        return {*self.images, *self.metadata, *self.resources}

    def only(self, names: set[str]) -> "ContainerChanges":
        return ContainerChanges(
            {name: image for name, image in self.images.items() if name in names},
            {name: maps for name, maps in self.metadata.items() if name in names},
            {name: maps for name, maps in self.resources.items() if name in names},
        )


_PLANNED_KEYS = ("containerImages", "containerRefMetadata", "containerResources")
_FINALIZER_KEYS = ("finalizers", "$deleteFromPrimitiveList/finalizers")
_REMAINING_KEYS = ("nextContainerImages", "nextContainerRefMetadata", "nextContainerResources")


@dataclass(frozen=True, slots=True)
class InPlaceChange:
    """All that one update changes. It is stored only while a grace period runs."""

    revision: str
    containers: ContainerChanges
    metadata_patch: Json
    grace_seconds: int = 0

    @classmethod
    def read(cls, fields: Fields) -> "InPlaceChange":
        try:
            patch = orjson.loads(base64.b64decode(fields.text("metaDataPatch")) or b"{}")
        except (binascii.Error, ValueError) as error:
            raise InvalidField(fields.path_of("metaDataPatch"), "is not base64 of JSON") from error
        metadata = Fields(patch, fields.path_of("metaDataPatch")).section("metadata")
        _maps(metadata, "labels", "annotations")
        for key in _FINALIZER_KEYS:
            metadata.texts(key)
        # A null map would wipe every label or annotation of the pod, this record included.
        kept = {key: metadata.raw[key] for key in ("labels", "annotations", *_FINALIZER_KEYS) if metadata.has(key)}
        containers = ContainerChanges.read(fields, *_PLANNED_KEYS)
        return cls(fields.text("revision"), containers, kept, fields.count("graceSeconds"))

    def encode(self) -> str:
        patch = go_json({"metadata": self.metadata_patch})
        optional = {
            **self.containers.encode(*_PLANNED_KEYS),
            "metaDataPatch": self.metadata_patch and base64.b64encode(patch).decode(),
            "updateEnvFromMetadata": bool(self.containers.metadata),
            "graceSeconds": self.grace_seconds,
        }
        return _encoded({"revision": self.revision}, optional)


@dataclass(frozen=True, slots=True)
class InPlaceState:
    """How far an update has come. It stays on the pod afterwards."""

    revision: str
    started_at: float
    image_ids_before: Mapping[str, str] = field(default_factory=dict)
    updates_env: bool = False
    updates_resources: bool = False
    updates_images: bool = False
    remaining: ContainerChanges = ContainerChanges()
    required_ready: tuple[str, ...] = ()
    batches: tuple[Json, ...] = ()

    @classmethod
    def read(cls, fields: Fields) -> "InPlaceState":
        before = fields.section("lastContainerStatuses")
        return cls(
            revision=fields.text("revision"),
            started_at=min(max(parse_time(fields.text("updateTimestamp")) or 0, 0), _LAST_INSTANT),
            image_ids_before={name: before.section(name).text("imageID") for name in before.raw},
            updates_env=fields.flag("updateEnvFromMetadata"),
            updates_resources=fields.flag("updateResources"),
            updates_images=fields.flag("updateImages"),
            remaining=ContainerChanges.read(fields, *_REMAINING_KEYS),
            required_ready=fields.section("preCheckBeforeNext").texts("containersRequiredReady"),
            batches=tuple(
                {"timestamp": batch.text("timestamp") or None, "containers": list(batch.texts("containers"))}
                for batch in fields.sections("containerBatchesRecord")
            ),
        )

    def encode(self) -> str:
        before = {name: {"imageID": image_id} if image_id else {} for name, image_id in self.image_ids_before.items()}
        required = {
            "revision": self.revision,
            "updateTimestamp": format_time(self.started_at),
            "lastContainerStatuses": _sorted(before) or None,
        }
        optional = {
            "updateEnvFromMetadata": self.updates_env,
            "updateResources": self.updates_resources,
            "updateImages": self.updates_images,
            **self.remaining.encode(*_REMAINING_KEYS),
            "preCheckBeforeNext": self.required_ready and {"containersRequiredReady": list(self.required_ready)},
            "containerBatchesRecord": list(self.batches),
        }
        return _encoded(required, optional)


class InPlaceRecord(NamedTuple):
    state: InPlaceState | None = None
    grace: InPlaceChange | None = None

    @classmethod
    def read(cls, annotations: Mapping[str, str]) -> "InPlaceRecord":
        if RECORD_ANNOTATIONS.isdisjoint(annotations):
            return _NO_RECORD
        state, grace = (annotation_fields(annotations, key) for key in (STATE_ANNOTATION, GRACE_ANNOTATION))
        return cls(InPlaceState.read(state) if state else None, InPlaceChange.read(grace) if grace else None)


_NO_RECORD = InPlaceRecord()


def annotation_fields(annotations: Mapping[str, str], key: str) -> Fields | None:
    """The JSON object that an annotation holds, if it is there."""
    text = annotations.get(key) or annotations.get(LEGACY_ANNOTATIONS.get(key, key))
    if not text:
        return None
    path = f"metadata.annotations[{key}]"
    try:
        return Fields(orjson.loads(text), path)
    except orjson.JSONDecodeError as error:
        raise InvalidField(path, "is not JSON") from error


def _maps(fields: Fields, *keys: str) -> Json:
    return {key: fields.text_map(key) for key in keys if fields.has(key)}


def _sorted(mapping: Mapping[str, object]) -> Json:
    """The manager writes a map's keys in order, and a structure's as they are declared."""
    return {key: _sorted(value) if isinstance(value, dict) else value for key, value in sorted(mapping.items())}


def _encoded(required: Json, optional: Json) -> str:
    return go_json(required | {key: value for key, value in optional.items() if value}, sort_keys=False).decode()
