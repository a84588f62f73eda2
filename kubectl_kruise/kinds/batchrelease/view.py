"""A BatchRelease."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.batchrelease.plan import ReleasePlan, RollingStyle
from kubectl_kruise.kinds.batchrelease.references import TARGET, Reference, aimed_at, control_info_of, target_of
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.kinds.statefulset.view import AdvancedStatefulSet, NativeStatefulSet
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import BATCH_RELEASES, Json
from kubectl_kruise.model.snapshot import Snapshot

FINALIZER = "rollouts.kruise.io/batch-release-finalizer"
ROLLBACK_ANNOTATION = "rollouts.kruise.io/rollback-in-batch"
ROLLOUT_ID_LABEL = "rollouts.kruise.io/rollout-id"
BATCH_LABEL = "rollouts.kruise.io/rollout-batch-id"
NO_NEED_LABEL = "rollouts.kruise.io/no-need-update"

# The ControllerRevision or ReplicaSet whose template `release abort` restores.
RELEASED_FROM_ANNOTATION = "kubectl-kruise.io/released-from"
# A digest of the template that `release start` wrote, by which a repeated start knows its own work.
TEMPLATE_ANNOTATION = "kubectl-kruise.io/released-template"
ABORTED_ANNOTATION = "kubectl-kruise.io/aborted"
# The number of a batch that `release promote` has opened, until it has told the user so.
UNREPORTED_ANNOTATION = "kubectl-kruise.io/unreported-batch"
# Nobody is there to delete this release once it completes, so it removes its own canary and finalizer.
CLEANS_UP_ANNOTATION = "kubectl-kruise.io/cleans-up"

PREPARING, PROGRESSING, FINALIZING, COMPLETED = "Preparing", "Progressing", "Finalizing", "Completed"
UPGRADING, VERIFYING, READY = "Upgrading", "Verifying", "Ready"

RELEASABLE: tuple[type[Managed], ...] = (
    CloneSet,
    AdvancedStatefulSet,
    NativeStatefulSet,
    AdvancedDaemonSet,
    Deployment,
)


class BatchRelease(Managed):
    resource = BATCH_RELEASES

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield TARGET, self.namespace, self.target

    @cached_property
    def target(self) -> Reference | None:
        return target_of(self)

    @property
    def target_view(self) -> type[Managed] | None:
        return next((view for view in RELEASABLE if self.target and self.target.is_of(view)), None)

    def workload(self, snapshot: Snapshot) -> Managed | None:
        view = self.target_view
        return snapshot.get(view, self.namespace, self.target.name) if view and self.target else None

    @cached_property
    def plan_fields(self) -> Fields:
        return Fields(self.raw.get("spec"), "spec").section("releasePlan")

    @cached_property
    def plan(self) -> ReleasePlan:
        return ReleasePlan.read(self.plan_fields)

    @property
    def asks_to_finish(self) -> bool:
        """Whether every pod is to be let go. A release that is merely deleted leaves its workload held."""
        return not self.plan_fields.has("batchPartition")

    @property
    def style(self) -> RollingStyle:
        fields = self.plan_fields
        if not fields.text("rollingStyle"):
            return RollingStyle.CANARY if fields.flag("enableExtraWorkloadForCanary") else RollingStyle.PARTITION
        return RollingStyle(fields.choice("rollingStyle", *(style.value for style in RollingStyle)))

    @property
    def phase(self) -> str:
        return self.status.get("phase") or ""

    @property
    def progress(self) -> Json:
        return self.status.get("canaryStatus") or {}

    @property
    def is_ending(self) -> bool:
        try:
            return self.is_deleting or self.phase in (FINALIZING, COMPLETED) or self.asks_to_finish
        except InvalidField:
            return False

    @property
    def is_observed(self) -> bool:
        return self.phase == COMPLETED or super().is_observed

    @property
    def is_being_finalized(self) -> bool:
        return self.is_deleting

    @property
    def is_aborted(self) -> bool:
        return ABORTED_ANNOTATION in self.annotations

    @property
    def is_ours_to_run(self) -> bool:
        has_tidied = not (FINALIZER in self.finalizers and self.is_due_to_go)
        return not (self.rollout_name or (self.phase == COMPLETED and has_tidied))

    @property
    def is_due_to_go(self) -> bool:
        """Whether it drops its finalizer once it is complete."""
        return self.is_deleting or CLEANS_UP_ANNOTATION in self.annotations

    @property
    def rollout_name(self) -> str:
        """Of the Rollout that owns it, and overwrites whatever anybody else writes."""
        owners = filter(None, map(Reference.read, self.owners))
        return next((owner.name for owner in owners if owner.is_of(KruiseRollout)), "")

    def controls(self, workload: Object) -> bool:
        controlling = control_info_of(workload)
        return self.uid in (controlling and controlling.uid, workload.controller_uid)


def may_be_in_release(item: Object, snapshot: Snapshot) -> bool:
    """False if its namespace has no release and no Rollout, and none has left an annotation on it."""
    views = BatchRelease, KruiseRollout
    is_near = isinstance(item, views) or any(snapshot.has_any(view, item.namespace) for view in views)
    return is_near or any("rollouts.kruise.io/" in key for key in item.annotations)


def controlling_release(workload: Object, snapshot: Snapshot) -> BatchRelease | None:
    """The release that its control annotation names, if that very one still exists."""
    controlling = control_info_of(workload)
    release = controlling and snapshot.get(BatchRelease, workload.namespace, controlling.name)
    return release if controlling and release and release.uid == controlling.uid else None


def releases_of(workload: Object, snapshot: Snapshot) -> list[BatchRelease]:
    return aimed_at(BatchRelease, snapshot, workload.namespace, Reference.to(workload))
