"""Turns how a run ended into its last lines."""

from contextlib import suppress

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.controller import modes
from kubectl_kruise.controller.loop import Loop
from kubectl_kruise.controller.work import Work
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.planner.plan import Cause, Wait
from kubectl_kruise.render.reconcile_log import ReconcileLog
from kubectl_kruise.source.reader import Reader

LEFT_OUT = "one kind of workload was left out"


def sum_up(loop: Loop, log: ReconcileLog, ending: str) -> list[tuple[str, Managed | None]]:
    """Say what each workload still waits for, and return every error once."""
    everything = sorted(loop.work_list, key=lambda work: (work.workload.namespace, str(work.workload)))
    unread_kinds = modes.unread_kinds(loop)
    if not (everything or ending or unread_kinds):
        if loop.selection.name:
            raise loop.selection.not_found()
        log.note(f"No workloads found in {loop.selection.where}.")
    blockers = {work.blocker: None for work in everything if work.blocker and work.blocker.message}
    ours = [work for work in everything if not work.blocker]
    for work in ours:
        waits = _waits(work)
        if not log.is_live or tuple(wait.reason for wait in waits) != work.told_waits:
            log.sum_up(work.workload, waits)

    errors: list[tuple[str, Managed | None]] = [(ending, None)] if ending else []
    errors += [(f"{LEFT_OUT}: {error}", None) for error in unread_kinds]
    for blocker in blockers:
        if blocker.is_from_controller and ours:
            log.note(f"left to another controller: {blocker.message}")
        elif blocker.is_namespace_terminating and loop.selection.namespace is None:
            log.note(f"left alone: {blocker.message}")
        else:
            errors.append((str(UserError(blocker.message, remedy=blocker.remedy)), None))
    for work in ours:
        if error := modes.dead_end(loop, work) or next(iter(modes.refusals(loop, work)), None):
            errors.append((str(error), work.workload))
    return errors


def _waits(work: Work) -> tuple[Wait, ...]:
    if work.plan is None or work.plan.actions:
        unfinished = Wait(Cause.BACKOFF, "there is more to do; run it again")
        return *(work.plan.waits if work.plan else ()), unfinished
    return work.plan.waits


def explain(loop: Loop, reader: Reader, manager: Manager, timeout: float, log: ReconcileLog) -> None:
    """Call it while we still hold our Leases: without them, it would find that no controller is running."""
    from kubectl_kruise.source.report import report_on

    ours = {work.workload.uid for work in loop.work_list if loop.election.is_writer(work.workload)}
    loop.stop_writing()
    # Whatever has stood still for half of the time allowed is a suspect.
    with suppress(UserError):
        findings = report_on(reader, loop.selection, lambda: manager, timeout / 2).distinct_findings
        # That finding guesses why a controller has not acted. Of our own writes we know, and have said so.
        log.findings(
            [
                each
                for each in findings
                if each.code != "controller-stalled" or ours.isdisjoint(item.uid for item in each.objects)
            ]
        )
