"""Advanced StatefulSets, with the official webhook's defaults and rules applied in memory, and native ones."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.batchrelease.hold import EVERY_ORDINAL
from kubectl_kruise.kinds.statefulset.pvc_shape import PVCShape
from kubectl_kruise.kinds.statefulset.slots import Slots, ordinal_in, read_reservations
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import IN_PLACE_GATE, SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.priority import Priority
from kubectl_kruise.model.pvc import PVC, STEM
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, NATIVE_STATEFULSETS, Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, with_webhook_defaults
from kubectl_kruise.model.update_policy import POLICIES, UpdatePolicy, read_grace_seconds
from kubectl_kruise.model.workload import ANOTHER_NAME, Workload, refuse_more_than_images

POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name"
POD_INDEX_LABEL = "apps.kubernetes.io/pod-index"
START_GATE = "StatefulSetStartOrdinal"
RETENTION_GATE = "StatefulSetAutoDeletePVC"
RESIZE_GATE = "StatefulSetAutoResizePVCGate"

_SPEC_FIELDS = (
    *("replicas", "selector", "template", "serviceName", "podManagementPolicy", "revisionHistoryLimit"),
    *("ordinals", "reserveOrdinals", "scaleStrategy", "updateStrategy", "lifecycle"),
    *("volumeClaimTemplates", "persistentVolumeClaimRetentionPolicy", "volumeClaimUpdateStrategy"),
)
_BETA_FIELDS = (
    *("lifecycle", "ordinals", "persistentVolumeClaimRetentionPolicy"),
    *("reserveOrdinals", "scaleStrategy", "volumeClaimUpdateStrategy"),
)
_ROLLING_FIELDS = (
    *("partition", "maxUnavailable", "podUpdatePolicy", "inPlaceUpdateStrategy"),
    *("minReadySeconds", "paused", "unorderedUpdate"),
)


class StatefulSetStrategy(NamedTuple):
    path: str
    policy: UpdatePolicy
    on_delete: bool
    paused: bool
    partition: int
    max_unavailable: IntOrPercent
    grace_seconds: int
    # None when pods are updated from the highest ordinal down.
    priority: Priority | None


class Retention(NamedTuple):
    deletes_with_set: bool
    deletes_when_scaled: bool


class StatefulSet(Workload):
    """What both kinds share. A native spec lacks the fields that OpenKruise adds, which then have no effect."""

    create_failure_condition: ClassVar[str] = "FailedCreatePod"
    update_failure_condition = "FailedUpdatePod"
    checks_containers = False
    unassumed_gate = START_GATE

    @cached_property
    def replicas(self) -> int:
        return self.fields.count("replicas", 1)

    @cached_property
    def is_ordered(self) -> bool:
        return self.fields.choice("podManagementPolicy", "OrderedReady", "Parallel") == "OrderedReady"

    @property
    def service_name(self) -> str:
        return self.fields.text("serviceName")

    @property
    def start_ordinal(self) -> int:
        return self.fields.section("ordinals", known=("start",)).count("start")

    @cached_property
    def reservations(self) -> tuple[range, ...]:
        return read_reservations(self.fields)

    @cached_property
    def scale_limit(self) -> IntOrPercent | None:
        fields = self.fields.section("scaleStrategy", known=("maxUnavailable",))
        return fields.amount("maxUnavailable") if fields.has("maxUnavailable") else None

    @cached_property
    def update_strategy(self) -> StatefulSetStrategy:
        rolling = self._rolling
        unordered = rolling.section("unorderedUpdate", known=("priorityStrategy",))
        return StatefulSetStrategy(
            path=rolling.path,
            policy=UpdatePolicy(rolling.choice("podUpdatePolicy", *POLICIES)),
            on_delete=self._strategy.choice("type", "RollingUpdate", "OnDelete") == "OnDelete",
            paused=rolling.flag("paused"),
            partition=rolling.count("partition"),
            max_unavailable=rolling.amount("maxUnavailable", 1),
            grace_seconds=read_grace_seconds(rolling),
            priority=Priority.read(unordered) if rolling.has("unorderedUpdate") else None,
        )

    @property
    def update_policy(self) -> UpdatePolicy:
        return self.update_strategy.policy

    @cached_property
    def retention(self) -> Retention:
        names = ("whenDeleted", "whenScaled")
        fields = self.fields.section("persistentVolumeClaimRetentionPolicy", known=names)
        return Retention(*(fields.choice(name, "Retain", "Delete") == "Delete" for name in names))

    @property
    def retains_pvcs(self) -> bool:
        return not self.retention.deletes_when_scaled

    @property
    def gives_up_pvcs(self) -> bool:
        return self.retention.deletes_when_scaled or self.retention.deletes_with_set

    @property
    def deletes_pvcs(self) -> bool:
        return self.retention.deletes_when_scaled

    @property
    def is_about_to_own_pvcs(self) -> bool:
        return self.retention.deletes_with_set and not self.is_observed

    @property
    def hold_patch(self) -> Json:
        return self.rolling_patch(partition=EVERY_ORDINAL)

    def pace_patch(self, pods: int) -> Json:
        unlimited = {"podManagementPolicy": "Parallel", "scaleStrategy": None}
        return {"spec": self.rolling_patch(maxUnavailable=pods)["spec"] | unlimited}

    def leaving(self, pods: list[Pod]) -> list[Pod]:
        readings = (Slots(start, self.replicas, self.reservations) for start in {0, self.start_ordinal})
        ordinals = {pod: ordinal for pod in pods if (ordinal := self.ordinal_of(pod)) is not None}
        return min(([pod for pod, ordinal in ordinals.items() if ordinal not in slots] for slots in readings), key=len)

    def deciding_gates(self, live: Workload | None, revisions: Sequence[Revision], manager: Manager) -> Iterator[str]:
        versions = [each for each in (live, self) if isinstance(each, StatefulSet)]
        if any(each.gives_up_pvcs for each in versions):
            yield RETENTION_GATE
        if any(each.start_ordinal for each in versions):
            yield START_GATE

    def validate_change(self, live: Workload, manager: Manager) -> None:
        before = type(self)(live.raw)
        if before.service_name != self.service_name:
            raise InvalidField("spec.serviceName", "cannot be changed", remedy=ANOTHER_NAME)
        if before.is_ordered != self.is_ordered:
            raise InvalidField("spec.podManagementPolicy", "cannot be changed", remedy=ANOTHER_NAME)

    @cached_property
    def pvc_shapes(self) -> tuple[PVCShape, ...]:
        return tuple(map(PVCShape.read, self.fields.sections("volumeClaimTemplates")))

    @property
    def asks_for_resizing(self) -> bool:
        fields = self.fields.section("volumeClaimUpdateStrategy", known=("type",))
        return fields.choice("type", "OnDelete", "OnPodRollingUpdate") == "OnPodRollingUpdate"

    @property
    def _strategy(self) -> Fields:
        return self.fields.section("updateStrategy", known=("type", "rollingUpdate"))

    @property
    def _rolling(self) -> Fields:
        return self._strategy.section("rollingUpdate", known=_ROLLING_FIELDS)

    def pods_allowed_by(self, limit: IntOrPercent) -> int:
        return max(limit.rounded_down(self.replicas), 1)

    def gate_setting(self, gate: str, manager: Manager) -> bool | None:
        """Whether a gate that decides on deletions is on. None if we cannot tell."""
        return True

    def obeys_retention(self, manager: Manager) -> bool:
        return True

    def is_marked_for_deletion(self, pod: Pod) -> bool:
        return False

    def pod_name(self, ordinal: int) -> str:
        return f"{self.name}-{ordinal}"

    def wanted_pod_names(self) -> Iterator[str]:
        for start in {0, self.start_ordinal}:
            yield from map(self.pod_name, Slots(start, self.replicas, self.reservations))

    def place_of(self, pod: Pod) -> str:
        return pod.name

    def ordinal_of(self, pod: Pod) -> int | None:
        return ordinal_in(pod.name, self.name)

    def ordinal_of_pvc(self, pvc: PVC) -> int | None:
        stem = pvc.name.rpartition("-")[0]
        return ordinal_in(pvc.name, stem) if stem.endswith(f"-{self.name}") else None

    def pvcs(self, snapshot: Snapshot) -> list[PVC]:
        # Under Retain a PVC has no owner, so only its name ties it to the set.
        try:
            stems = [f"{template['metadata']['name']}-{self.name}" for template in self.pvc_templates]
        except InvalidField:
            # This is asked of invalid sets too, and their pods still tell.
            mounted = (name for pod in snapshot.controlled_by(Pod, self) for name in pod.pvc_names)
            stems = [*{name.rpartition("-")[0] for name in mounted}]
        named = [pvc for stem in stems for pvc in snapshot.filed_under(PVC, (STEM, self.namespace, stem))]
        owners = (self, *snapshot.controlled_by(Pod, self))
        # These may be of a PVC template that has since been removed.
        owned = [pvc for owner in owners for pvc in snapshot.owned_by(PVC, owner) if _is_plainly_owned(pvc)]
        return [pvc for pvc in dict.fromkeys(named + owned) if self.ordinal_of_pvc(pvc) is not None]


class AdvancedStatefulSet(StatefulSet):
    resource = ADVANCED_STATEFULSETS
    short_name = "asts"

    @classmethod
    def convert(cls, raw: Json, version: str) -> Json | None:
        """`v1alpha1` has no room for some fields, so an object that is written through it loses them."""
        kept = {key: value for key, value in raw["spec"].items() if key not in _BETA_FIELDS}
        return raw | {"spec": kept}

    @property
    def min_ready_seconds(self) -> int:
        return self._rolling.count("minReadySeconds", maximum=300)

    @property
    def missing_defaults(self) -> Json:
        """Those without which kruise-manager panics or its webhook refuses every edit, as a patch for the spec."""
        wanted = {"replicas": 1, "revisionHistoryLimit": 10, "podManagementPolicy": "OrderedReady"}
        missing: Json = {key: value for key, value in wanted.items() if not self.fields.has(key)}
        strategy: Json = {} if self._strategy.has("type") else {"type": "RollingUpdate"}
        if self._strategy.has("rollingUpdate") and not self._rolling.has("partition"):
            strategy["rollingUpdate"] = {"partition": 0}
        return missing | ({"updateStrategy": strategy} if strategy else {})

    def gate_setting(self, gate: str, manager: Manager) -> bool | None:
        return manager.has(gate) if manager.is_sure_of(gate) else None

    def obeys_retention(self, manager: Manager) -> bool:
        return manager.has(RETENTION_GATE)

    def is_marked_for_deletion(self, pod: Pod) -> bool:
        return SPECIFIED_DELETE_LABEL in pod.labels and not self.update_strategy.on_delete

    def validate_change(self, live: Workload, manager: Manager) -> None:
        super().validate_change(live, manager)
        if self.update_policy is UpdatePolicy.IN_PLACE_ONLY:
            # The webhook compares after filling its defaults into the new template, even one that is unchanged.
            new = with_webhook_defaults(self.template, manager.version, host_ports=manager.defaults_host_ports)
            refuse_more_than_images(canonical_template(live.template, manager.version), new)

    def validate(self, manager: Manager) -> None:
        self.fields.refuse_other_than(_SPEC_FIELDS)
        super().validate(manager)
        _ = self.replicas, self.service_name, self.start_ordinal, self.reservations
        _ = self.retention, self.pvc_shapes, self.asks_for_resizing
        strategy = self.update_strategy
        if strategy.on_delete and self._strategy.has("rollingUpdate"):
            raise InvalidField(strategy.path, "is not allowed under OnDelete", remedy="remove it")
        self._check_limit(strategy.max_unavailable, f"{strategy.path}.maxUnavailable")
        if self.scale_limit:
            self._check_limit(self.scale_limit, "spec.scaleStrategy.maxUnavailable")
        if strategy.priority and self.is_ordered:
            raise InvalidField(f"{strategy.path}.unorderedUpdate", "needs podManagementPolicy Parallel")
        gates = self.fields.section("template").section("spec").items("readinessGates")
        if strategy.policy is not UpdatePolicy.RECREATE and {"conditionType": IN_PLACE_GATE} not in gates:
            raise InvalidField(
                "spec.template.spec.readinessGates",
                f"{strategy.policy.value} needs the gate {IN_PLACE_GATE}",
                remedy=f"add '- conditionType: {IN_PLACE_GATE}', which recreates the pods once",
            )

    def _check_limit(self, limit: IntOrPercent, path: str) -> None:
        if not limit.number:
            raise InvalidField(path, "must not be 0")
        if self.is_ordered and limit.written != 1:
            raise InvalidField(path, "must be 1 unless podManagementPolicy is Parallel")


class NativeStatefulSet(StatefulSet):
    resource = NATIVE_STATEFULSETS

    def validate(self, manager: Manager) -> None:
        """The API server has done so, by rules that may be newer than ours."""


def _is_plainly_owned(pvc: PVC) -> bool:
    """A pod also owns the PVCs of its ephemeral volumes, but those it controls, and they bear its name first."""
    return not any(ref.get("controller") and pvc.name.startswith(f"{ref.get('name')}-") for ref in pvc.owners)
