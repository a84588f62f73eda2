"""The way into a kind's planner, with the rules that hold for every kind."""

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.namespace import terminating_namespace
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause, Plan, Wait


def plan(workload: Managed, snapshot: Snapshot, context: Context) -> Plan:
    """Decide the next writes for one workload. An invalid one gets none, and a wait that names the field."""
    planner = context.kinds.of(workload).planner
    if planner is None:
        return Plan(workload)
    draft = Draft(workload, snapshot, context)
    try:
        _refuse_unconverted(workload, context)
        workload.validate(context.manager)
        planner.run(draft, workload)
    except InvalidField as error:
        return Plan(workload, waits=(Wait(Cause.INVALID, str(error), (workload,)),), invalid=error)
    if workload.is_deleting and not workload.is_being_finalized:
        # The garbage collector is at work, and may be orphaning the pods: any write of ours could only do harm.
        wait = Wait(Cause.BEING_DELETED, "it is being deleted", (workload,))
        return Plan(workload, waits=(wait,), replica_status=draft.replica_status)
    if not workload.is_being_finalized and (namespace := terminating_namespace(workload.namespace, snapshot)):
        wait = Wait(Cause.BEING_DELETED, f"namespace {namespace.name} is being deleted", (namespace,))
        return Plan(workload, waits=(wait,), replica_status=draft.replica_status)
    return _without_writes(draft.finish()) if workload.is_native else draft.finish()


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
