"""Canary style: a second Deployment runs the new template beside the stable one, which stays paused."""

from functools import cached_property
from hashlib import sha256

from kubectl_kruise.common.names import is_label_value
from kubectl_kruise.common.patches import patched
from kubectl_kruise.kinds.batchrelease.plan import RollingStyle
from kubectl_kruise.kinds.batchrelease.planner.deployment import DeploymentDriver
from kubectl_kruise.kinds.batchrelease.planner.driver import active, await_controller, batch_name, ensure, is_settled
from kubectl_kruise.kinds.batchrelease.references import control_patch
from kubectl_kruise.kinds.batchrelease.view import CLEANS_UP_ANNOTATION, BatchRelease
from kubectl_kruise.kinds.deployment.view import Deployment, without_metadata
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action, Step, create, delete, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause

CANARY_LABEL = "rollouts.kruise.io/canary-deployment"
CANARY_FINALIZER = "finalizer.rollouts.kruise.io/batch-release"
# The names of its ReplicaSets and pods add to this.
_LONGEST_STEM = 200


class Canary(DeploymentDriver):
    style = RollingStyle.CANARY
    awaits_labels = False

    @cached_property
    def _added_metadata(self) -> Json:
        fields = self.release.plan_fields.section("patchPodTemplateMetadata")
        return {key: values for key in ("labels", "annotations") if (values := fields.text_map(key))}

    @cached_property
    def canary(self) -> Deployment | None:
        template = without_metadata(self.workload.template, **self._added_metadata)
        owned = (each for each in self.snapshot.controlled_by(Deployment, self.release) if not each.is_deleting)
        matching = (each for each in owned if without_metadata(each.template, **self._added_metadata) == template)
        return max(matching, key=lambda each: (each.created_at or 0, each.name), default=None)

    @property
    def updated(self) -> int:
        return (self.canary and self.canary.status.get("replicas")) or 0

    @property
    def updated_ready(self) -> int:
        return (self.canary and self.canary.status.get("availableReplicas")) or 0

    @cached_property
    def updated_pods(self) -> list[Pod]:
        return active(self.canary.pods(self.snapshot)) if self.canary else []

    @cached_property
    def pods(self) -> list[Pod]:
        return [*active(self.workload.pods(self.snapshot)), *self.updated_pods]

    @property
    def unsettled(self) -> Object | None:
        return super().unsettled or (self.canary if self.canary and not is_settled(self.canary) else None)

    def is_holding(self, index: int) -> bool:
        return self.workload.is_paused

    def prepare(self, draft: Draft) -> bool:
        if not self.workload.is_paused:
            draft.warn(f"{self.workload} is not paused, so it updates its pods whatever the batches allow")
        return self.take_control(draft, {}, "take control of it for a canary release") and self._has_one_canary(draft)

    def open(self, draft: Draft, index: int) -> bool:
        if not (self._has_one_canary(draft) and self.canary):
            return False
        wanted = max(self.wanted(index), self.canary.replicas)
        reason = f"open {batch_name(self.release, index)}: scale the canary to {wanted}"
        return ensure(draft, self.canary, {"spec": {"replicas": wanted}}, reason)

    def finish(self, draft: Draft) -> bool:
        if not self.let_go(draft, {"spec": {"paused": False}}):
            return False
        if self.workload.is_paused or self.release.plan_fields.raw.get("finalizingPolicy") != "WaitResume":
            return True
        if not is_settled(self.workload):
            await_controller(draft, self.workload)
            return False
        total, updated, available = (
            self.workload.status.get(key) or 0 for key in ("replicas", "updatedReplicas", "availableReplicas")
        )
        if total == updated and available + self._max_unavailable() >= total:
            return True
        reason = f"the canary stays until {self.workload} is rolled out: {updated} of {total} pods are updated"
        draft.wait(Cause.WORKLOAD, f"{reason}, {available} available", [self.workload])
        return False

    def _max_unavailable(self) -> int:
        if self.workload.is_recreated:
            return 0
        unavailable, surge = (
            IntOrPercent.read(self.workload.rolling_update.get(key) or 0, key) for key in ("maxUnavailable", "maxSurge")
        )
        return unavailable.rounded_down(self.desired) or int(not surge.rounded_up(self.desired))

    def _has_one_canary(self, draft: Draft) -> bool:
        others = [each for each in self.snapshot.controlled_by(Deployment, self.release) if each is not self.canary]
        for other in others:
            _remove(draft, other, "it runs a template that is no longer being released", deletes=True)
        if self.canary:
            return True
        planned = self._new_canary()
        if holder := self.snapshot.get(Deployment, planned.namespace, planned.name):
            draft.wait(Cause.NAME_HELD, f"the name of the canary is taken by {holder}", [holder])
        else:
            reason = f"run the new template of {self.workload} beside its pods"
            draft.add(Step("create canary", (create(planned, reason),), event="CreateCanary"), needs_fresh_read=True)
        return False

    def _new_canary(self) -> Deployment:
        """Its name follows from the release and the template, so the server itself refuses a second one."""
        stable = self.workload
        suffix = sha256(f"{self.release.uid} {stable.digest}".encode()).hexdigest()[:8]
        metadata = {
            "name": f"{stable.name[:_LONGEST_STEM].rstrip('.')}-{suffix}",
            "namespace": stable.namespace,
            "labels": {CANARY_LABEL: stable.name} if is_label_value(stable.name) else {},
            "finalizers": [CANARY_FINALIZER],
            "ownerReferences": [self.release.owner_reference()],
            **control_patch(self.release)["metadata"],
        }
        spec = patched(stable.spec, {"replicas": 0, "paused": False, "template": {"metadata": self._added_metadata}})
        return Deployment({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})


def free_canaries(draft: Draft, release: BatchRelease) -> bool:
    """True once nothing of ours keeps a canary. The garbage collector takes those that are left with the release."""
    deletes = CLEANS_UP_ANNOTATION in release.annotations
    owned = draft.snapshot.controlled_by(Deployment, release)
    remaining = [each for each in owned if _remove(draft, each, "the release is over", deletes=deletes)]
    return not remaining


def _remove(draft: Draft, canary: Deployment, reason: str, *, deletes: bool) -> bool:
    """Whether there was anything to do."""
    actions: list[Action] = []
    if CANARY_FINALIZER in canary.finalizers:
        kept = [name for name in canary.finalizers if name != CANARY_FINALIZER]
        actions.append(merge_patch(canary, {"metadata": {"finalizers": kept or None}}, f"let it go: {reason}"))
    if deletes and not canary.is_deleting:
        actions.append(delete(canary, reason))
    if actions:
        draft.add(Step(f"remove {canary}", tuple(actions)), needs_fresh_read=True)
    return bool(actions)
