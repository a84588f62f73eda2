"""What every API object has. A view wraps the JSON as it was read, and nobody changes that JSON."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from typing import ClassVar

import orjson

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.resources import Json, Resource

LAST_APPLIED_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration"
CHANGE_CAUSE_ANNOTATION = "kubernetes.io/change-cause"
# How the UID begins that an object is given when its file has none.
MADE_UP_UID = "made up for "

# The first parts of the keys under which a snapshot files objects.
OWNER = "owner"
ORPHAN = "orphan"


class Object:
    resource: ClassVar[Resource]
    # What we print for the kind, where a native kind has the same name.
    short_name: ClassVar[str] = ""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self.metadata: Json = raw["metadata"]
        self.name: str = self.metadata["name"]
        self.namespace: str = self.metadata.get("namespace") or ""
        self.uid: str = self.metadata.get("uid") or ""
        self.labels: Mapping[str, str] = self.metadata.get("labels") or {}
        self.is_deleting = bool(self.metadata.get("deletionTimestamp"))
        self.controller_uid: str | None = next((ref.get("uid") for ref in self.owners if ref.get("controller")), None)

    def __repr__(self) -> str:
        return f"{self.kind_name()}/{self.name}"

    @classmethod
    def kind_name(cls) -> str:
        return cls.short_name or cls.resource.kind.lower()

    @property
    def is_native(self) -> bool:
        """Whether Kubernetes itself runs it. We then show it only when it is named, and never reconcile it."""
        return self.resource.is_built_in

    @property
    def served(self) -> Resource:
        """The resource in the version that this object was read in."""
        return self.resource.at(self.raw.get("apiVersion") or self.resource.version)

    @property
    def is_alpha(self) -> bool:
        return self.served.version == "v1alpha1"

    @property
    def spec(self) -> Json:
        return self.raw.get("spec") or {}

    @property
    def status(self) -> Json:
        return self.raw.get("status") or {}

    @property
    def annotations(self) -> Mapping[str, str]:
        return self.metadata.get("annotations") or {}

    @property
    def finalizers(self) -> list[str]:
        return self.metadata.get("finalizers") or []

    @property
    def owners(self) -> list[Json]:
        return self.metadata.get("ownerReferences") or []

    @property
    def controller_reference(self) -> Json | None:
        return next((ref for ref in self.owners if ref.get("controller")), None)

    @property
    def resource_version(self) -> str:
        return self.metadata.get("resourceVersion") or ""

    @property
    def generation(self) -> int:
        return self.metadata.get("generation") or 0

    @property
    def created_at(self) -> float | None:
        return parse_time(self.metadata.get("creationTimestamp"))

    @property
    def deleted_at(self) -> float | None:
        """When the object should be gone: for a pod, this already includes the grace period."""
        return parse_time(self.metadata.get("deletionTimestamp"))

    def json_annotation(self, key: str) -> Json:
        """Empty unless it holds a JSON object, since anyone can write an annotation."""
        with suppress(orjson.JSONDecodeError):
            if key in self.annotations and isinstance(value := orjson.loads(self.annotations[key]), dict):
                return value
        return {}

    def condition_named(self, name: str) -> Json:
        """Empty if its status has none."""
        return next((each for each in self.status.get("conditions") or () if each.get("type") == name), {})

    def reference(self) -> Json:
        return {"apiVersion": self.served.api_version, "kind": self.resource.kind, "name": self.name, "uid": self.uid}

    def owner_reference(self) -> Json:
        """The reference by which another object names this one as its controller."""
        return self.reference() | {"controller": True, "blockOwnerDeletion": True}

    def owners_without(self, uid: str) -> list[Json]:
        return [ref for ref in self.owners if ref.get("uid") != uid]

    def index_keys(self) -> Iterator[Hashable]:
        """The keys under which a snapshot files this object, besides its name."""
        for ref in self.owners:
            yield OWNER, ref.get("uid")
        if self.controller_uid is None:
            yield ORPHAN, self.namespace

    @classmethod
    def trim(cls, raw: Json) -> Json:
        """Drop, from JSON that was just decoded, what no planner reads and a cache should not pay for."""
        raw["metadata"].pop("managedFields", None)
        return raw
