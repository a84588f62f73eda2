"""The registry: each kind that we know, with its view and its planner."""

from collections.abc import Callable
from typing import Any

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kinds.batchrelease.planner import plan_release
from kubectl_kruise.kinds.batchrelease.view import BatchRelease
from kubectl_kruise.kinds.cloneset.planner import plan_cloneset
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.daemonset.planner import observe_daemonset, plan_daemonset
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet, NativeDaemonSet
from kubectl_kruise.kinds.statefulset.planner import observe_statefulset, plan_statefulset
from kubectl_kruise.kinds.statefulset.view import AdvancedStatefulSet, NativeStatefulSet
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.namespace import terminating_namespace
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.context import Context
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause, Plan, Wait

PLANNERS: dict[type[Managed], Callable[[Draft, Any], None]] = {
    CloneSet: plan_cloneset,
    AdvancedStatefulSet: plan_statefulset,
    NativeStatefulSet: observe_statefulset,
    AdvancedDaemonSet: plan_daemonset,
    NativeDaemonSet: observe_daemonset,
    BatchRelease: plan_release,
}


def plan(workload: Managed, snapshot: Snapshot, context: Context) -> Plan:
    """Decide the next writes for one workload. An invalid one gets none, and a wait that names the field."""
    draft = Draft(workload, snapshot, context)
    try:
        _refuse_unconverted(workload, context)
        workload.validate(context.manager)
        PLANNERS[type(workload)](draft, workload)
    except InvalidField as error:
        return Plan(workload, waits=(Wait(Cause.INVALID, str(error), (workload,)),), invalid=error)
    if workload.is_deleting and not workload.is_finalized_by_planner:
        # The garbage collector is at work, and may be orphaning the pods: any write of ours could only do harm.
        wait = Wait(Cause.BEING_DELETED, "it is being deleted", (workload,))
        return Plan(workload, waits=(wait,), replica_status=draft.replica_status)
    if not workload.is_being_finalized and (namespace := terminating_namespace(workload.namespace, snapshot)):
        wait = Wait(Cause.BEING_DELETED, f"namespace {namespace.name} is being deleted", (namespace,))
        return Plan(workload, waits=(wait,), replica_status=draft.replica_status)
    return _without_writes(draft.finish()) if workload.is_read_only else draft.finish()


def _without_writes(planned: Plan) -> Plan:
    """Another controller runs this kind, so whatever is due is only waited for."""
    waits = planned.waits
    if due := [f"{action.verb.value} {action.target}" for action in planned.actions]:
        waits = (Wait(Cause.WORKLOAD, f"its controller has yet to {some_of(due)}", (planned.workload,)), *waits)
    return Plan(planned.workload, waits=waits, wake_at=planned.wake_at, replica_status=planned.replica_status)


def _refuse_unconverted(workload: Managed, context: Context) -> None:
    for version in workload.spec_versions.intersection(context.unconverted_versions.get(type(workload), ())):
        stored = workload.served.api_version
        raise InvalidField(
            "apiVersion",
            f"the spec was written as {version}, which this CRD does not convert, so fields may have been dropped",
            remedy=f"write the whole spec again as {stored}, with 'kubectl replace', and clear metadata.managedFields",
        )
