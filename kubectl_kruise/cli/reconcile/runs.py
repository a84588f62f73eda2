"""Connects `reconcile` to the planner and the loop, and turns how a run ended into its last lines."""

import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import click

from kubectl_kruise.cli.collector import pause_collector
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.sources import Wanted, open_source
from kubectl_kruise.cli.targets import selection_of
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.times import format_duration
from kubectl_kruise.controller import modes
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.loop import Loop
from kubectl_kruise.controller.passes import PASSES_AT_ONCE
from kubectl_kruise.controller.settings import Settings
from kubectl_kruise.controller.work import Work
from kubectl_kruise.diagnose.checks import conversion
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kinds.batchrelease.partners import with_partner
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import KruiseVersion, Manager
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.plan import Cause, Wait
from kubectl_kruise.render.reconcile_log import ReconcileLog
from kubectl_kruise.source.cluster import ClusterSource
from kubectl_kruise.source.context import context_of, manager_of
from kubectl_kruise.source.reader import Reader

_MOST_PASSES_IN_ONE_SHOT = 25
# Watches, Lease renewals, fresh reads and Events each need a connection beside the writers'.
_OTHER_CONNECTIONS = 24
_LEFT_OUT = "one kind of workload was left out"


@dataclass(frozen=True, slots=True)
class ReconcileOptions:
    target: Sequence[str]
    all_namespaces: bool
    selector: str
    once: bool
    until_settled: bool
    dry_run: bool
    timeout: float
    filename: str | None
    output: str | None
    log_format: str
    listen: tuple[str, int] | None
    concurrency: int
    qps: float
    assume_no_manager: bool
    kruise_version: KruiseVersion | None
    feature_gates: Mapping[str, bool]

    def new_log(self) -> ReconcileLog:
        is_live = not (self.once or self.dry_run or self.output)
        output = self.output or "text"
        return ReconcileLog(
            is_live=is_live, shows_namespace=self.all_namespaces, output=output, log_format=self.log_format
        )


def preview(session: Session, options: ReconcileOptions) -> bool:
    pause_collector()
    log = options.new_log()
    snapshot, selection, workloads, context = _observed(session, options, log)
    unread_kinds = [snapshot.unknown[kind] for kind in selection.kinds if kind in snapshot.unknown]
    is_success = not unread_kinds
    with log.recording():
        for reason in unread_kinds:
            log.error(f"{_LEFT_OUT}: {reason}")
        log.findings([*conversion.webhook_down(snapshot, context)])
        for workload in workloads:
            unread = [
                snapshot.unknown[view] for view in KINDS.of(workload).needs(context.manager) if view in snapshot.unknown
            ]
            if unread and not options.filename:
                log.error(unread[0], workload)
                is_success = False
                continue
            if unread:
                log.warning(f"this plan may be wrong: {unread[0]}", workload)
            planned = plan(workload, snapshot, context)
            for notice in planned.notices:
                log.warning(notice.message, workload)
            for action in planned.actions:
                log.done(workload, action, is_planned=True)
            log.sum_up(workload, planned.waits, is_done=planned.is_settled)
            if planned.invalid:
                log.error(str(planned.invalid), workload)
                is_success = False
    return is_success


def _observed(
    session: Session, options: ReconcileOptions, log: ReconcileLog
) -> tuple[Snapshot, Selection, list[Managed], Context]:
    wanted = Wanted(
        options.target,
        options.all_namespaces,
        options.selector,
        options.kruise_version,
        options.feature_gates,
        writes=True,
    )
    source = open_source(session, options.filename or None, wanted, is_tolerant=True)
    if isinstance(source, ClusterSource):
        source.selection = with_partner(source.reader, _selection(session, options))
    snapshot, workloads, context = source.observe()
    if doubt := source.version_doubt():
        log.warning(doubt)
    if not (workloads or snapshot.unknown):
        log.note(f"No workloads found in {source.selection.where}.")
    return snapshot, source.selection, [each for each in workloads if not each.is_native], context


def _selection(session: Session, options: ReconcileOptions) -> Selection:
    selection = selection_of(session, options.target, options.all_namespaces, options.selector)
    if selection.kinds[0].resource.is_built_in:
        kind = selection.kinds[0].resource.full_name
        raise UserError(f"{kind} are run by Kubernetes itself", remedy="'status' and 'history' work on them")
    return selection


def reconcile(session: Session, options: ReconcileOptions) -> bool:
    client = session.connect(pool_size=options.concurrency + PASSES_AT_ONCE + _OTHER_CONNECTIONS, qps=options.qps)
    reader, selection, log = Reader(client, KINDS), _selection(session, options), options.new_log()
    reader.installed(selection)
    selection = with_partner(reader, selection)
    context = context_of(reader, manager_of(reader, options.kruise_version, options.feature_gates))
    settings = Settings(
        options.concurrency, options.assume_no_manager, _MOST_PASSES_IN_ONE_SHOT if options.once else None
    )
    loop = _observable(partial(Loop, reader, selection, context, settings), options.listen, log)
    is_late = False
    with log.recording(loop.interrupt), _stopping_on_signals(loop) as received:
        for warning in filter(None, [context.manager.version_doubt, *modes.start(loop)]):
            log.warning(warning)
        log.findings([*conversion.webhook_down(loop.cache.snapshot, context)])
        if not (options.once or options.until_settled):
            log.note(f"reconciling in {selection.where} until interrupted")
            modes.run_forever(loop)
            return True
        if options.once:
            modes.run_once(loop)
        elif not modes.run_until_settled(loop, options.timeout) and not loop.is_interrupted:
            is_late = True
        # Summed up before the loop is closed, which would cut its last steps short.
        ending = f"not settled after {format_duration(options.timeout)}" if is_late else ""
        errors = _sum_up(loop, options, log, ending="interrupted" if loop.is_interrupted else ending)
        if is_late:
            _explain(loop, reader, context.manager, options, log)
    for message, workload in errors:
        log.error(message, workload)
    if received:
        raise click.exceptions.Exit(128 + received[0])
    return not errors


def _observable(new_loop: Callable[[Journal], Loop], address: tuple[str, int] | None, log: ReconcileLog) -> Loop:
    if address is None:
        return new_loop(log)
    from kubectl_kruise.controller.endpoints import Endpoints
    from kubectl_kruise.controller.metrics import Metrics

    metrics = Metrics(log)
    loop = new_loop(metrics)
    log.note(f"serving /healthz, /readyz and /metrics at http://{address[0]}:{Endpoints(address, loop, metrics).port}")
    return loop


def _explain(loop: Loop, reader: Reader, manager: Manager, options: ReconcileOptions, log: ReconcileLog) -> None:
    """Call it while we still hold our Leases: without them, it would find that no controller is running."""
    from kubectl_kruise.source.report import report_on

    ours = {work.workload.uid for work in loop.work_list if loop.election.is_writer(work.workload)}
    loop.stop_writing()
    # Whatever has stood still for half of the time allowed is a suspect.
    with suppress(UserError):
        findings = report_on(reader, loop.selection, lambda: manager, options.timeout / 2).distinct_findings
        # That finding guesses why a controller has not acted. Of our own writes we know, and have said so.
        log.findings(
            [
                each
                for each in findings
                if each.code != "controller-stalled" or ours.isdisjoint(item.uid for item in each.objects)
            ]
        )


@contextmanager
def _stopping_on_signals(loop: Loop) -> Iterator[list[int]]:
    """Yields the signals, as they are received."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        loop.interrupt()

    earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        loop.close()
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _sum_up(
    loop: Loop, options: ReconcileOptions, log: ReconcileLog, *, ending: str
) -> list[tuple[str, Managed | None]]:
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
        if options.once or options.output or tuple(wait.reason for wait in waits) != work.told_waits:
            log.sum_up(work.workload, waits)

    errors: list[tuple[str, Managed | None]] = [(ending, None)] if ending else []
    errors += [(f"{_LEFT_OUT}: {error}", None) for error in unread_kinds]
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
