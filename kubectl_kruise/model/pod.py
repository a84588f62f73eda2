"""A pod, with the labels and conditions through which Kruise controllers steer it."""

from collections.abc import Hashable, Iterator

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.in_place_record import InPlaceRecord
from kubectl_kruise.model.lifecycle import STATE_LABEL, STATE_TIME_ANNOTATION, LifecycleState
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import PODS, Json

REVISION_LABEL = "controller-revision-hash"
SPECIFIED_DELETE_LABEL = "apps.kruise.io/specified-delete"
IN_PLACE_GATE = "InPlaceUpdateReady"
KRUISE_GATE = "KruisePodReady"

MOUNTS = "mounts"
RUNS = "runs"
TEMPLATE_HASH_LABEL = "pod-template-hash"
KRUISE_GATES = (IN_PLACE_GATE, KRUISE_GATE)


class Pod(Object):
    resource = PODS

    def __init__(self, raw: Json) -> None:
        super().__init__(raw)
        # Every pass reads these of every pod, while few pods change between passes.
        status = self.status
        self.phase: str = status.get("phase") or "Pending"
        self.conditions: dict[str, Json] = {each.get("type"): each for each in status.get("conditions") or ()}
        self.node_name: str = self.spec.get("nodeName") or ""
        self.revision_label = self.labels.get(REVISION_LABEL, "")
        self.state = self.labels.get(STATE_LABEL, "")
        self._gates = tuple(gate.get("conditionType") for gate in self.spec.get("readinessGates") or ())
        self.is_finished = self.phase in ("Succeeded", "Failed")
        self.is_active = not (self.is_deleting or self.is_finished)
        self.has_ready_condition = self.condition("Ready") == "True"
        self.is_ready = (
            self.phase == "Running" and self.has_ready_condition and self.condition(IN_PLACE_GATE) in (None, "True")
        )
        self.is_serving = self.is_ready and self.state in ("", LifecycleState.NORMAL)
        self._in_place: InPlaceRecord | None = None

    def condition(self, name: str) -> str | None:
        found = self.conditions.get(name)
        return found.get("status") if found else None

    def condition_since(self, name: str) -> float | None:
        return parse_time(self.conditions.get(name, {}).get("lastTransitionTime"))

    def is_available(self, min_ready_seconds: int, now: float) -> bool:
        if not (self.is_serving and min_ready_seconds):
            return self.is_serving
        since = self.condition_since("Ready")
        return since is not None and since + min_ready_seconds < now

    def has_gate(self, name: str) -> bool:
        return name in self._gates

    @property
    def state_since(self) -> float | None:
        return parse_time(self.annotations.get(STATE_TIME_ANNOTATION))

    @property
    def containers(self) -> list[Json]:
        return self.spec.get("containers") or []

    @property
    def container_statuses(self) -> dict[str, Json]:
        return {each.get("name"): each for each in self.status.get("containerStatuses") or ()}

    @property
    def pvc_names(self) -> list[str]:
        volumes = self.spec.get("volumes")
        if not volumes:
            return []
        sources = (volume.get("persistentVolumeClaim") for volume in volumes)
        return [source["claimName"] for source in sources if source and source.get("claimName")]

    @property
    def in_place(self) -> InPlaceRecord:
        """Raises InvalidField when an annotation is corrupt."""
        if self._in_place is None:
            self._in_place = InPlaceRecord.read(self.annotations)
        return self._in_place

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield RUNS, self.namespace, self.revision_label
        for pvc in self.pvc_names:
            yield MOUNTS, self.namespace, pvc
