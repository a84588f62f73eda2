"""Blue-green style: new pods are surged and never count as available, so no old one is removed until the end."""

import json
from abc import abstractmethod
from functools import cached_property
from itertools import pairwise

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import patched
from kubectl_kruise.common.text import counted
from kubectl_kruise.kinds.batchrelease.hold import NEVER_AVAILABLE
from kubectl_kruise.kinds.batchrelease.plan import RollingStyle
from kubectl_kruise.kinds.batchrelease.planner.deployment import STABLE_REVISION_LABEL, DeploymentDriver
from kubectl_kruise.kinds.batchrelease.planner.driver import (
    Driver,
    active,
    await_controller,
    batch_name,
    ensure,
    is_settled,
)
from kubectl_kruise.kinds.batchrelease.references import Reference, control_patch
from kubectl_kruise.kinds.cloneset.view import NO_DEADLINE, CloneSet
from kubectl_kruise.kinds.deployment.view import Autoscaler, ReplicaSet
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause

SAVED_STRATEGY_ANNOTATION = "rollouts.kruise.io/original-deployment-strategy"
_DISABLED = "-DisableByRollout"
_LIMITS = ("maxUnavailable", "maxSurge")
_TIMES = ("minReadySeconds", "progressDeadlineSeconds")


class BlueGreen(Driver):
    style = RollingStyle.BLUE_GREEN
    tolerates_failures = False

    @property
    @abstractmethod
    def rolling(self) -> Json: ...

    @property
    @abstractmethod
    def lift(self) -> Json:
        """The patch that takes the hold away."""

    @abstractmethod
    def limits_patch(self, **limits: object) -> Json: ...

    @property
    def surge(self) -> int:
        surge = IntOrPercent.read(self.rolling.get("maxSurge") or 0, f"the maxSurge of {self.workload}")
        return surge.rounded_up(self.desired)

    def is_holding(self, index: int) -> bool:
        return self.workload.spec.get("minReadySeconds") == NEVER_AVAILABLE and not self.rolling.get("maxUnavailable")

    def prepare(self, draft: Draft) -> bool:
        if self.is_under_release:
            return True
        if not self._aim_autoscalers(draft, is_enabled=False):
            return False
        spec = self.workload.spec
        values = {key: self.rolling.get(key) for key in _LIMITS} | {key: spec.get(key) for key in _TIMES}
        # What an earlier release saved and never restored is still the user's own.
        saved = self.workload.annotations.get(SAVED_STRATEGY_ANNOTATION) or json.dumps(
            {key: value for key, value in values.items() if value is not None}, separators=(",", ":")
        )
        times = {"minReadySeconds": NEVER_AVAILABLE}
        if "progressDeadlineSeconds" in spec:
            times["progressDeadlineSeconds"] = NO_DEADLINE
        patch = patched(self.limits_patch(maxSurge=1, maxUnavailable=0), control_patch(self.release))
        patch = patched(patch, {"metadata": {"annotations": {SAVED_STRATEGY_ANNOTATION: saved}}, "spec": times})
        return ensure(
            draft, self.workload, patch, "take control of it, and keep its old pods until the release finishes"
        )

    def open(self, draft: Draft, index: int) -> bool:
        if not self.is_holding(index) or self.obstacle:
            problem = self.obstacle or "its minReadySeconds or maxUnavailable was changed, so old pods would go"
            draft.wait(Cause.WORKLOAD, f"{self.workload} cannot go on blue-green: {problem}", [self.workload])
            return False
        if not self.wanted(index):
            return True
        batch = self.release.plan.batches[index]
        surge = self.limits_patch(maxSurge=batch.written) if self.surge < self.wanted(index) else {}
        reason = f"open {batch_name(self.release, index)}: {counted(self.wanted(index), 'new pod')} beside the old"
        return ensure(draft, self.workload, _combined(surge, self.lift), reason)

    def finish(self, draft: Draft) -> bool:
        if not self.release.asks_to_finish:
            # Restoring anything would remove the old pods. The control annotation stays, to show what is left.
            return True
        patch = _combined(self._restoration(), self.lift, control_patch(None) if self.is_under_release else {})
        if not ensure(draft, self.workload, patch, "finish the release: restore its strategy, so the old pods go"):
            return False
        if not is_settled(self.workload):
            await_controller(draft, self.workload)
            return False
        updated = {pod.name for pod in self.updated_pods}
        if old := [pod for pod in self.pods if pod.has_ready_condition and pod.name not in updated]:
            draft.wait(Cause.WORKLOAD, f"{self.workload} has yet to remove {counted(len(old), 'old pod')}", old)
            return False
        return self._aim_autoscalers(draft, is_enabled=True)

    def _restoration(self) -> Json:
        text = self.workload.annotations.get(SAVED_STRATEGY_ANNOTATION)
        if text is None:
            return {}
        try:
            saved = dict(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            remedy = f"restore the strategy of {self.workload} by hand, and remove the annotation"
            raise InvalidField(SAVED_STRATEGY_ANNOTATION, "is not a JSON object", remedy=remedy) from None
        return _combined(
            self.limits_patch(**{key: saved.get(key) for key in _LIMITS}),
            {"spec": {key: saved.get(key) for key in _TIMES}},
            {"metadata": {"annotations": {SAVED_STRATEGY_ANNOTATION: None}, "labels": {STABLE_REVISION_LABEL: None}}},
        )

    def _aim_autoscalers(self, draft: Draft, *, is_enabled: bool) -> bool:
        """An autoscaler would count the pods of both colours, so it is pointed at nothing for the duration."""
        own = Reference.to(self.workload)
        disabled = own._replace(name=own.name + _DISABLED)
        old, new = (disabled, own) if is_enabled else (own, disabled)
        autoscalers = self.snapshot.all(Autoscaler, self.workload.namespace)
        aimed = [each for each in autoscalers if Reference.read(each.spec.get("scaleTargetRef")) == old]
        for autoscaler in aimed:
            reason = f"{'resume' if is_enabled else 'suspend'} the autoscaling of {self.workload}"
            ensure(draft, autoscaler, {"spec": {"scaleTargetRef": {"name": new.name}}}, reason)
        return not aimed


class BlueGreenCloneSet(BlueGreen):
    workload: CloneSet
    reads = (Autoscaler,)

    @property
    def rolling(self) -> Json:
        strategy = self.workload.spec.get("updateStrategy") or {}
        return strategy if self.workload.is_alpha else strategy.get("rollingUpdate") or {}

    @property
    def lift(self) -> Json:
        return self.limits_patch(partition=None, paused=False)

    @property
    def obstacle(self) -> str:
        if self.workload.update_strategy.policy is not UpdatePolicy.RECREATE:
            return "it updates pods in place, and only ReCreate keeps the old"
        sizes = [] if self.is_under_release else map(self.wanted, range(len(self.release.plan.batches)))
        limits = (self._surge_limit(earlier, later) for earlier, later in pairwise(sizes))
        return super().obstacle or next((f"{limit}; use one batch of 100%" for limit in limits if limit), "")

    def shortfall(self, index: int) -> str:
        return "; ".join(filter(None, (super().shortfall(index), self._surge_limit(self.updated, self.wanted(index)))))

    def _surge_limit(self, present: int, wanted: int) -> str:
        """A CloneSet surges by no more than the new pods that it still lacks, whatever maxSurge allows."""
        if present < wanted and present + wanted > self.desired:
            return f"with {self.desired} replicas a CloneSet does not surge from {present} new pods to {wanted}"
        return ""

    def limits_patch(self, **limits: object) -> Json:
        return self.workload.rolling_patch(**limits)


class BlueGreenDeployment(DeploymentDriver, BlueGreen):
    reads = (ReplicaSet, Autoscaler)

    @property
    def rolling(self) -> Json:
        return self.workload.rolling_update

    @property
    def lift(self) -> Json:
        return {"spec": {"paused": False}}

    @property
    def obstacle(self) -> str:
        return "its strategy is Recreate, which removes the old pods first" if self.workload.is_recreated else ""

    @property
    def stable_revision(self) -> str:
        return self.workload.labels.get(STABLE_REVISION_LABEL, "")

    @cached_property
    def pods(self) -> list[Pod]:
        return active(self.workload.pods(self.snapshot))

    @cached_property
    def updated_pods(self) -> list[Pod]:
        return active(self.workload.pods(self.snapshot, updated=True))

    def planned(self, index: int) -> int:
        batch, size = self.release.plan.batches[index], super().planned(index)
        is_short_of_all = batch.is_percentage and batch.number < 100 and self.desired > 1
        return min(size, self.desired - 1) if is_short_of_all else size

    def limits_patch(self, **limits: object) -> Json:
        return {"spec": {"strategy": {"rollingUpdate": limits}}}

    def prepare(self, draft: Draft) -> bool:
        if not super().prepare(draft):
            return False
        # Were the old pods to count as available, a rollback of the template would remove the new ones at once.
        stable = [each for each in self.workload.replica_sets(self.snapshot, updated=False) if each.replicas]
        patch, reason = {"spec": {"minReadySeconds": NEVER_AVAILABLE}}, "keep both colours until the release finishes"
        planned = [each for each in stable if not ensure(draft, each, patch, reason)]
        return not planned


def _combined(*patches: Json) -> Json:
    """One merge patch that does what all of these do. Unlike applying them to each other, it keeps their nulls."""
    result: Json = {}
    for patch in patches:
        for key, value in patch.items():
            result[key] = _combined(result.get(key, {}), value) if isinstance(value, dict) else value
    return result
