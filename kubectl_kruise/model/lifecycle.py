"""Lifecycle hooks: labels and finalizers by which another controller holds a pod at a step of its life."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.objects import Object

STATE_LABEL = "lifecycle.apps.kruise.io/state"
STATE_TIME_ANNOTATION = "lifecycle.apps.kruise.io/timestamp"


class LifecycleState:
    PREPARING_NORMAL: Final = "PreparingNormal"
    NORMAL: Final = "Normal"
    PREPARING_UPDATE: Final = "PreparingUpdate"
    UPDATING: Final = "Updating"
    UPDATED: Final = "Updated"
    PREPARING_DELETE: Final = "PreparingDelete"


@dataclass(frozen=True, slots=True)
class Hook:
    """An absent hook acts as an empty one: it holds no pod, and no pod lacks any of it."""

    name: str
    is_defined: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    finalizers: tuple[str, ...] = ()
    marks_not_ready: bool = False

    @classmethod
    def read(cls, lifecycle: Fields, name: str) -> "Hook":
        hook = lifecycle.section(name, known=("labelsHandler", "finalizersHandler", "markPodNotReady"))
        return cls(
            name,
            is_defined=lifecycle.has(name),
            labels=hook.text_map("labelsHandler"),
            finalizers=hook.texts("finalizersHandler"),
            marks_not_ready=hook.flag("markPodNotReady"),
        )

    def present_on(self, pod: Object) -> list[str]:
        return self._parts(pod, present=True)

    def missing_from(self, pod: Object) -> list[str]:
        return self._parts(pod, present=False)

    def _parts(self, pod: Object, *, present: bool) -> list[str]:
        labels = [
            f"label {key}={value}" for key, value in self.labels.items() if (pod.labels.get(key) == value) == present
        ]
        return labels + [f"finalizer {name}" for name in self.finalizers if (name in pod.finalizers) == present]


class Lifecycle(NamedTuple):
    pre_normal: Hook
    in_place_update: Hook
    pre_delete: Hook

    @classmethod
    def read(cls, spec: Fields) -> "Lifecycle":
        names = ("preNormal", "inPlaceUpdate", "preDelete")
        lifecycle = spec.section("lifecycle", known=names)
        return cls(*(Hook.read(lifecycle, name) for name in names))

    @property
    def marks_not_ready(self) -> bool:
        return self.in_place_update.marks_not_ready or self.pre_delete.marks_not_ready
