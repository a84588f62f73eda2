"""`reconcile`: starts the loop, runs it in the chosen mode, and stops it."""

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from kubectl_kruise.common.times import format_duration
from kubectl_kruise.controller import modes
from kubectl_kruise.controller.election.upstreams import Upstreams
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.loop import Loop
from kubectl_kruise.controller.settings import Settings
from kubectl_kruise.diagnose.checks import conversion
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kinds.batchrelease.partners import with_partner
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.client import Client
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.upstream import KRUISE_MANAGER
from kubectl_kruise.reconcile.summary import explain, sum_up
from kubectl_kruise.render.reconcile_log import ReconcileLog
from kubectl_kruise.source.context import context_of, manager_of
from kubectl_kruise.source.reader import Reader

_MOST_PASSES_IN_ONE_SHOT = 25


@dataclass(frozen=True, slots=True)
class Options:
    once: bool
    until_settled: bool
    timeout: float
    listen: tuple[str, int] | None
    concurrency: int
    assume_no_manager: bool
    kruise_version: KruiseVersion | None
    feature_gates: Mapping[str, bool]


def reconcile(client: Client, selection: Selection, options: Options, log: ReconcileLog) -> int:
    """Returns the exit status."""
    reader, upstreams = Reader(client, KINDS), Upstreams(client, assumes_no_manager=options.assume_no_manager)
    with closing(upstreams):
        # None of these needs the answer of another.
        upstreams.look_ahead(KINDS.of(selection.kinds[0]).controller or KRUISE_MANAGER)
        start(reader.server_version)
        manager = start(manager_of, reader, options.kruise_version, options.feature_gates)
        reader.installed(selection)
        selection, context = with_partner(reader, selection), context_of(reader, manager.result())
        settings = Settings(options.concurrency, _MOST_PASSES_IN_ONE_SHOT if options.once else None)
        loop = _observable(partial(Loop, reader, selection, context, settings, upstreams), options.listen, log)
        return _run(loop, reader, context, options, log)


def _run(loop: Loop, reader: Reader, context: Context, options: Options, log: ReconcileLog) -> int:
    is_late = False
    with log.recording(loop.interrupt), _stopping_on_signals(loop) as received:
        for warning in filter(None, [context.manager.version_doubt, *modes.start(loop)]):
            log.warning(warning)
        log.findings([*conversion.webhook_down(loop.cache.snapshot, context)])
        if not (options.once or options.until_settled):
            log.note(f"reconciling in {loop.selection.where} until interrupted")
            modes.run_forever(loop)
            return 0
        if options.once:
            modes.run_once(loop)
        elif not modes.run_until_settled(loop, options.timeout) and not loop.is_interrupted:
            is_late = True
        # Summed up before the loop is closed, which would cut its last steps short.
        ending = f"not settled after {format_duration(options.timeout)}" if is_late else ""
        errors = sum_up(loop, log, "interrupted" if loop.is_interrupted else ending)
        if is_late:
            explain(loop, reader, context.manager, options.timeout, log)
    for message, workload in errors:
        log.error(message, workload)
    return 128 + received[0] if received else int(bool(errors))


def _observable(new_loop: Callable[[Journal], Loop], address: tuple[str, int] | None, log: ReconcileLog) -> Loop:
    if address is None:
        return new_loop(log)
    from kubectl_kruise.controller.endpoints import Endpoints
    from kubectl_kruise.controller.metrics import Metrics

    metrics = Metrics(log)
    loop = new_loop(metrics)
    log.note(f"serving /healthz, /readyz and /metrics at http://{address[0]}:{Endpoints(address, loop, metrics).port}")
    return loop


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
