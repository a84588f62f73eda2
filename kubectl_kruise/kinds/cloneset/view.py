"""A CloneSet, in `v1alpha1` or `v1beta1`, with the defaults and rules of the official webhook applied in memory."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.cloneset import versions
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.places import Place
from kubectl_kruise.model.pod import REVISION_LABEL, SPECIFIED_DELETE_LABEL, TEMPLATE_HASH_LABEL, Pod
from kubectl_kruise.model.priority import Priority
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import CLONESETS, Json
from kubectl_kruise.model.revision import PVCS_HASH_ANNOTATION, Revision, short_hash
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, pvc_templates_hash
from kubectl_kruise.model.update_policy import POLICIES, UpdatePolicy, read_grace_seconds
from kubectl_kruise.model.workload import Workload, refuse_more_than_images

INSTANCE_LABEL = "apps.kruise.io/cloneset-instance-id"
# The progressDeadlineSeconds that means none, here and in a Deployment.
NO_DEADLINE = 2**31 - 1

_SPEC_FIELDS = (
    *("replicas", "selector", "template", "volumeClaimTemplates", "scaleStrategy", "updateStrategy"),
    *("revisionHistoryLimit", "minReadySeconds", "progressDeadlineSeconds", "lifecycle"),
)
_ROLLING_FIELDS = (
    *("partition", "maxUnavailable", "maxSurge", "paused"),
    *("priorityStrategy", "scatterStrategy", "inPlaceUpdateStrategy"),
)


class CloneSetStrategy(NamedTuple):
    path: str
    policy: UpdatePolicy
    on_delete: bool
    paused: bool
    partition: IntOrPercent
    max_unavailable: IntOrPercent
    max_surge: IntOrPercent
    grace_seconds: int
    priority: Priority
    scatter: tuple[tuple[str, str], ...]


class ScaleStrategy(NamedTuple):
    pods_to_delete: tuple[str, ...]
    max_unavailable: IntOrPercent | None
    reuses_pvcs: bool
    excludes_preparing_delete: bool


class CloneSet(Workload):
    resource = CLONESETS
    scale_failure_condition = "FailedScale"
    update_failure_condition = "FailedUpdate"
    loses_pvcs_by_recreation = True
    keeps_pvcs_without_templates = True

    @classmethod
    def convert(cls, raw: Json, version: str) -> Json | None:
        return versions.CONVERSIONS[version](raw)

    @classmethod
    def convert_place(cls, place: Place, version: str) -> list[Place]:
        return versions.converted_places(place, version)

    @cached_property
    def replicas(self) -> int:
        return self.fields.count("replicas", 1)

    @property
    def progress_deadline(self) -> int | None:
        seconds = self.fields.count("progressDeadlineSeconds", NO_DEADLINE)
        return None if seconds == NO_DEADLINE else seconds

    @cached_property
    def scale_strategy(self) -> ScaleStrategy:
        own_fields = ("disablePVCReuse",) if self.is_alpha else ("enablePVCReuse", "excludePreparingDelete")
        fields = self.fields.section("scaleStrategy", known=("podsToDelete", "maxUnavailable", *own_fields))
        labelled = self.labels.get(versions.EXCLUDE_PREPARING_DELETE_LABEL) == "true"
        return ScaleStrategy(
            pods_to_delete=fields.texts("podsToDelete"),
            max_unavailable=fields.amount("maxUnavailable") if fields.has("maxUnavailable") else None,
            reuses_pvcs=self._reuses_pvcs,
            excludes_preparing_delete=labelled if self.is_alpha else fields.flag("excludePreparingDelete"),
        )

    @property
    def reuse_off_switch(self) -> tuple[str, bool]:
        # The two versions have opposite defaults.
        field, off = ("disablePVCReuse", True) if self.is_alpha else ("enablePVCReuse", False)
        return f"spec.scaleStrategy.{field}", off

    @property
    def _reuses_pvcs(self) -> bool:
        path, off = self.reuse_off_switch
        return self.fields.section("scaleStrategy").flag(path.rpartition(".")[2]) != off

    @property
    def loses_pvcs_with_pod(self) -> bool:
        try:
            return not self._reuses_pvcs
        except InvalidField:
            # This is asked of invalid sets too, and a remedy must not promise that their data is safe.
            return True

    @cached_property
    def update_strategy(self) -> CloneSetStrategy:
        if self.is_alpha:
            rolling = self.fields.section("updateStrategy", known=("type", *_ROLLING_FIELDS))
            kind = rolling.choice("type", *POLICIES, "OnDelete")
            policy = POLICIES[0] if kind == "OnDelete" else kind
        else:
            strategy = self.fields.section("updateStrategy", known=("type", "rollingUpdate"))
            rolling = strategy.section("rollingUpdate", known=("podUpdatePolicy", *_ROLLING_FIELDS))
            kind = strategy.choice("type", "RollingUpdate", "OnDelete")
            policy = rolling.choice("podUpdatePolicy", *POLICIES)
        return CloneSetStrategy(
            path=rolling.path,
            policy=UpdatePolicy(policy),
            on_delete=kind == "OnDelete",
            paused=rolling.flag("paused"),
            partition=rolling.amount("partition"),
            max_unavailable=rolling.amount("maxUnavailable", "20%"),
            max_surge=rolling.amount("maxSurge"),
            grace_seconds=read_grace_seconds(rolling),
            priority=Priority.read(rolling),
            scatter=_scatter_terms(rolling),
        )

    @property
    def update_policy(self) -> UpdatePolicy:
        return self.update_strategy.policy

    @cached_property
    def _names_to_delete(self) -> frozenset[str]:
        return frozenset(self.scale_strategy.pods_to_delete)

    def is_marked_for_deletion(self, pod: Pod) -> bool:
        return SPECIFIED_DELETE_LABEL in pod.labels or pod.name in self._names_to_delete

    @property
    def ignores_surge(self) -> bool:
        """kruise-manager reads a fraction as 0. A surge would delete PVCs that it keeps by updating in place."""
        strategy = self.update_strategy
        is_fraction = strategy.max_surge.is_percentage and "." in str(strategy.max_surge)
        return is_fraction and bool(self.pvc_templates) and strategy.policy is not UpdatePolicy.RECREATE

    def pod_name(self, instance: str) -> str:
        return f"{self.name}-{instance}"

    def normal_needs_node(self, manager: Manager) -> bool:
        return manager.version > (1, 6)

    def pvcs(self, snapshot: Snapshot) -> list[PVC]:
        pods = snapshot.owned_by(Pod, self) if snapshot.has_any(PVC, self.namespace) else ()
        handed_over = (pvc for pod in pods for pvc in snapshot.owned_by(PVC, pod))
        pvcs = [*snapshot.owned_by(PVC, self), *(pvc for pvc in handed_over if instance_of(pvc))]
        return list({pvc.name: pvc for pvc in pvcs}.values())

    def pvcs_by_pod(self, pods: Sequence[Pod], snapshot: Snapshot) -> dict[Pod, list[PVC]] | None:
        by_instance = {instance_of(pod): pod for pod in pods if pod.name == self.pod_name(instance_of(pod))}
        found: dict[Pod, list[PVC]] = {pod: [] for pod in pods}
        for pvc in self.pvcs(snapshot):
            pod = by_instance.get(instance_of(pvc))
            if pvc.is_deleting or pvc.owners_without(self.uid):
                return None
            if snapshot.pods_mounting(pvc) != ([pod] if pod else []) or (pod is None and self.loses_pvcs_with_pod):
                return None
            if pod:
                found[pod].append(pvc)
        return found if len(by_instance) == len(pods) else None

    def revision_annotations(self, manager: Manager) -> dict[str, str]:
        if manager.version < (1, 7):
            return {}
        return {PVCS_HASH_ANNOTATION: pvc_templates_hash(self.pvc_templates, manager.version)}

    def revision_key(self, revision: Revision) -> str:
        return short_hash(revision.name)

    def pod_revision_key(self, pod: Pod) -> str:
        return short_hash(pod.revision_label)

    def revision_labels(self, revision: Revision, manager: Manager) -> dict[str, str]:
        key = self.revision_key(revision)
        return {REVISION_LABEL: key if manager.has("CloneSetShortHash") else revision.name, TEMPLATE_HASH_LABEL: key}

    def rolling_patch(self, **fields: object) -> Json:
        return {"spec": {"updateStrategy": fields}} if self.is_alpha else super().rolling_patch(**fields)

    @property
    def hold_patch(self) -> Json:
        return self.rolling_patch(partition="100%")

    @property
    def replaces_by_surge(self) -> bool:
        return bool(self.update_strategy.max_surge.number)

    def pace_patch(self, pods: int) -> Json:
        # Scattering, and the choice of the pods that a surge replaces, both go by the pods that are left.
        if self.update_strategy.scatter or self.replaces_by_surge:
            return {}
        return {"spec": self.rolling_patch(maxUnavailable=pods)["spec"] | {"scaleStrategy": {"maxUnavailable": None}}}

    def leaving(self, pods: list[Pod]) -> list[Pod]:
        return pods if len(pods) > self.replicas else list(filter(self.is_marked_for_deletion, pods))

    def why_replaced(self, pod: Pod, *, by_surge: bool) -> tuple[str, tuple[str, ...]]:
        if pod.name in self._names_to_delete:
            return "it is listed for deletion", ("spec.scaleStrategy.podsToDelete",)
        if self.is_marked_for_deletion(pod):
            return f"it has the label {SPECIFIED_DELETE_LABEL}", ()
        if by_surge:
            reason = "a surge pod takes its place, even where an update in place is possible"
            return reason, (f"{self.update_strategy.path}.maxSurge",)
        return super().why_replaced(pod, by_surge=by_surge)

    def deciding_gates(self, live: Workload | None, revisions: Sequence[Revision], manager: Manager) -> Iterator[str]:
        hashes = [*(each.annotations for each in revisions), self.revision_annotations(manager)]
        if len({each.get(PVCS_HASH_ANNOTATION) for each in hashes}) > 1:
            yield "RecreatePodWhenChangeVCTInCloneSetGate"
        if self.update_strategy.partition.number:
            yield "CloneSetPartitionRollback"

    def validate_change(self, live: Workload, manager: Manager) -> None:
        if self.update_policy is UpdatePolicy.IN_PLACE_ONLY:
            refuse_more_than_images(*(canonical_template(each.template, manager.version) for each in (live, self)))

    def validate(self, manager: Manager) -> None:
        self.fields.refuse_other_than(_SPEC_FIELDS)
        super().validate(manager)
        # Hashing decodes every field of the PVC templates, as the manager must before it can do anything.
        pvc_templates_hash(self.pvc_templates, manager.version)
        if len(self._names_to_delete) < len(self.scale_strategy.pods_to_delete):
            raise InvalidField("spec.scaleStrategy.podsToDelete", "names a pod twice")
        if self.progress_deadline is not None and self.progress_deadline <= self.min_ready_seconds:
            raise InvalidField("spec.progressDeadlineSeconds", "must be greater than spec.minReadySeconds")
        strategy = self.update_strategy
        surge = strategy.max_surge.rounded_up(self.replicas)
        if surge and strategy.policy is UpdatePolicy.IN_PLACE_ONLY:
            raise InvalidField(f"{strategy.path}.maxSurge", "must be 0 under InPlaceOnly")
        if self.replicas and not surge and not strategy.max_unavailable.rounded_up(self.replicas):
            raise InvalidField(f"{strategy.path}.maxUnavailable", "must not be 0 while maxSurge is 0")


def instance_of(item: Object) -> str:
    """The id that ties a pod to its PVCs. Empty when the label is missing, which ties it to nothing."""
    return item.labels.get(INSTANCE_LABEL, "")


def _scatter_terms(rolling: Fields) -> tuple[tuple[str, str], ...]:
    terms: list[tuple[str, str]] = []
    for fields in rolling.sections("scatterStrategy", known=("key", "value")):
        term = fields.text("key"), fields.text("value")
        if not term[0] or term in terms:
            raise InvalidField(fields.path, "needs a key, and must not repeat an earlier term")
        terms.append(term)
    return tuple(terms)
