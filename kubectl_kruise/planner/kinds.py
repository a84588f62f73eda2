"""The registry: each kind that we know, with its view and its planner."""

from collections.abc import Callable
from typing import Any

from kubectl_kruise.model.cloneset import CloneSet
from kubectl_kruise.model.errors import InvalidField
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Managed
from kubectl_kruise.planner.cloneset import plan_cloneset
from kubectl_kruise.planner.context import Context
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause, Plan, Wait

PLANNERS: dict[type[Managed], Callable[[Draft, Any], None]] = {
    CloneSet: plan_cloneset,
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
        return Plan(workload, waits=(wait,), standing=draft.standing)
    return draft.finish()


def _refuse_unconverted(workload: Managed, context: Context) -> None:
    for version in workload.spec_versions.intersection(context.unconverted_versions.get(type(workload), ())):
        stored = workload.served.api_version
        raise InvalidField(
            "apiVersion",
            f"the spec was written as {version}, which this CRD does not convert, so fields may have been dropped",
            remedy=f"write the whole spec again as {stored}, with 'kubectl replace', and clear metadata.managedFields",
        )
