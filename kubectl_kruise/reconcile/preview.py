"""`reconcile --dry-run`: one plan for each workload, printed."""

from dataclasses import replace

from kubectl_kruise.diagnose.checks import conversion
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.reconcile.summary import LEFT_OUT
from kubectl_kruise.render.reconcile_log import ReconcileLog
from kubectl_kruise.source.interface import Source


def preview(source: Source, log: ReconcileLog) -> int:
    """Returns the exit status."""
    snapshot, workloads, context = source.observe()
    managers = source.acting_managers(workloads)
    if (doubt := source.version_doubt()) and (not managers or any(each.version_doubt for each in managers.values())):
        log.warning(doubt)
    if not (workloads or snapshot.unknown):
        log.note(f"No workloads found in {source.selection.where}.")
    unread_kinds = [snapshot.unknown[kind] for kind in source.selection.kinds if kind in snapshot.unknown]
    is_success = not unread_kinds
    with log.recording():
        for reason in unread_kinds:
            log.error(f"{LEFT_OUT}: {reason}")
        log.findings([*conversion.webhook_down(snapshot, context)])
        for workload in (each for each in workloads if not each.is_native):
            manager = managers[workload.namespace]
            unread = [snapshot.unknown[view] for view in KINDS.of(workload).needs(manager) if view in snapshot.unknown]
            if unread and source.is_live:
                log.error(unread[0], workload)
                is_success = False
                continue
            if unread:
                log.warning(f"this plan may be wrong: {unread[0]}", workload)
            planned = plan(workload, snapshot, replace(context, manager=manager))
            for notice in planned.notices:
                log.warning(notice.message, workload)
            for action in planned.actions:
                log.done(workload, action, is_planned=True)
            log.sum_up(workload, planned.waits, is_done=planned.is_settled)
            if planned.invalid:
                log.error(str(planned.invalid), workload)
                is_success = False
    return 0 if is_success else 1
