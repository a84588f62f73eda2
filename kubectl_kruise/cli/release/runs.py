"""Reads what a release command needs, asks the planner for its writes, and makes them."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from kubectl_kruise.cli.output import note, say, warn
from kubectl_kruise.cli.release.templates import template_from, with_images
from kubectl_kruise.cli.session import Session
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import patched
from kubectl_kruise.controller.writing.writes import send
from kubectl_kruise.diagnose.commands import kruise
from kubectl_kruise.formats.manifests import read_documents
from kubectl_kruise.kind_api.selection import Selection, select
from kubectl_kruise.kinds.batchrelease.plan import Style, read_batch, refuse_decrease
from kubectl_kruise.kinds.batchrelease.planner.abort import order_abort
from kubectl_kruise.kinds.batchrelease.planner.admission import release_of
from kubectl_kruise.kinds.batchrelease.planner.orders import Order, with_template
from kubectl_kruise.kinds.batchrelease.planner.origins import keeper_of
from kubectl_kruise.kinds.batchrelease.planner.promote import intended_batch, order_promotion
from kubectl_kruise.kinds.batchrelease.planner.start import Request, order_start
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.kube.errors import AlreadyExists, Conflict, UnknownOutcome
from kubectl_kruise.model.amount import Amount
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action, Verb
from kubectl_kruise.simulate.forecast import Change
from kubectl_kruise.source.context import manager_of
from kubectl_kruise.source.loss_warning import loss_warning
from kubectl_kruise.source.own_leases import acting_in
from kubectl_kruise.source.reader import Reader

_ATTEMPTS = 8
_PAST = {Verb.CREATE: "created", Verb.PATCH: "patched", Verb.DELETE: "deleted"}


def request_of(batches: str, style: str | None, failure_threshold: str | None, *, restarts: bool) -> Request:
    if not batches.strip():
        raise UserError("--batches is empty", remedy="list at least one, as in 1,25%,100%")
    amounts = tuple(_amount(text, "--batches") for text in batches.split(","))
    refuse_decrease(amounts, "--batches")
    threshold = None if failure_threshold is None else _amount(failure_threshold, "--failure-threshold")
    chosen = next((each for each in Style if str(each) == style), None)
    return Request(amounts, chosen, threshold, secrets.token_hex(4), restarts)


def _amount(text: str, flag: str) -> Amount:
    text = text.strip()
    return read_batch(int(text) if text.isascii() and text.isdigit() and len(text) < 10 else text, flag)


def start(
    session: Session,
    target: Sequence[str],
    request: Request,
    images: Sequence[str],
    filename: str | None,
    *,
    dry_run: bool,
) -> None:
    documents = None if filename is None else read_documents(filename)
    reader, selection = (
        Reader(session.client, KINDS),
        select(target, [*map(KINDS.of, RELEASABLE)], KINDS, session.namespace),
    )
    manager = acting_in(reader, manager_of(reader, None, {}), [selection.namespace])
    has_checked_loss = False

    def decide() -> Order:
        nonlocal has_checked_loss
        snapshot = Snapshot()
        [workload] = reader.workloads(selection, snapshot)
        _read_surroundings(reader, snapshot, workload)
        reader.fill(snapshot, [KruiseRollout], workload.namespace, tolerant=True)
        if unread := snapshot.unknown.get(KruiseRollout):
            warn(f"cannot tell whether a Rollout releases {workload} too: {unread}")
        if documents is None:
            template = with_images(workload, images)
        else:
            template = template_from(documents, filename or "", workload, reader.client, warn)
        order = order_start(workload, template, request, snapshot, manager)
        if order.actions and not has_checked_loss:
            # A forecast takes long enough to lose every race against a controller, so once must do.
            _warn_of_loss(reader, workload, template)
            has_checked_loss = True
        return order

    _carry_out(reader, decide, dry_run=dry_run)


def _warn_of_loss(reader: Reader, workload: Managed, template: Json) -> None:
    """Of the whole release, with every batch open."""
    if not (isinstance(workload, Workload) and workload.loses_pvcs_by_recreation):
        return
    edited = patched(with_template(workload, template).raw, workload.rolling_patch(partition=None, paused=None))
    if warning := loss_warning(reader, Change(workload, type(workload)(edited)), f"this release of {workload}"):
        warn(f"{warning}; an abort does not bring a PVC back")


def promote(session: Session, target: Sequence[str], to: str | None, *, is_forced: bool, dry_run: bool) -> None:
    reader, selection = _aim(session, target)
    # Chosen once, so that another attempt at a write that did land cannot open one batch more.
    index = int(to) - 1 if to and to != "end" else None

    def decide() -> Order:
        nonlocal index
        release, snapshot = _read_release(reader, selection)
        if index is None:
            index = len(release.plan.batches) if to else intended_batch(release)
        return order_promotion(release, snapshot, index, is_forced=is_forced)

    _carry_out(reader, decide, dry_run=dry_run)


def abort(session: Session, target: Sequence[str], *, dry_run: bool) -> None:
    reader, selection = _aim(session, target)
    manager = acting_in(reader, manager_of(reader, None, {}), [selection.namespace])
    _carry_out(reader, lambda: order_abort(*_read_release(reader, selection), manager), dry_run=dry_run)


def _aim(session: Session, target: Sequence[str]) -> tuple[Reader, Selection]:
    return Reader(session.client, KINDS), select(
        target, [*map(KINDS.of, (*RELEASABLE, BatchRelease))], KINDS, session.namespace
    )


def _read_release(reader: Reader, selection: Selection) -> tuple[BatchRelease, Snapshot]:
    snapshot = Snapshot()
    [named] = reader.workloads(selection, snapshot)
    if isinstance(named, BatchRelease):
        view, target = named.target_view, named.target
        if view and target and (workload := reader.get(view, named.namespace, target.name)):
            snapshot.put(workload)
            _read_surroundings(reader, snapshot, workload)
        return named, snapshot
    _read_surroundings(reader, snapshot, named)
    if release := release_of(named, snapshot):
        return release, snapshot
    raise UserError(
        f"{named} has no release", remedy="begin one, or complete a start, with 'kubectl kruise release start'"
    )


def _read_surroundings(reader: Reader, snapshot: Snapshot, workload: Managed) -> None:
    reader.resource(BatchRelease)
    canaries = (Deployment,) if isinstance(workload, Deployment) else ()
    reader.fill(snapshot, (BatchRelease, *canaries, keeper_of(workload), Pod), workload.namespace)


def _carry_out(reader: Reader, decide: Callable[[], Order], *, dry_run: bool) -> None:
    """A write that met a change, or got no answer, is followed by a new look and a new decision."""
    for attempt in range(1, _ATTEMPTS + 1):
        order = decide()
        try:
            _write(reader, order.actions, dry_run=dry_run)
            break
        except (Conflict, UnknownOutcome) as error:
            if attempt == _ATTEMPTS:
                raise UserError(error.message, remedy="it is safe to run the command again") from error
            time.sleep(0.1 * attempt)
    for warning in order.warnings:
        warn(warning)
    say(order.outlook)
    if order.pending and not dry_run:
        note("unless 'kubectl kruise reconcile' or Kruise Rollouts is running, carry it out with:")
        note(f"  {kruise(order.pending, 'reconcile', '--until-settled')}")
    if order.receipt and not dry_run:
        try:
            send(reader.client, order.receipt, None)
        except UserError as error:
            warn(f"the next 'release promote' without --to may only report this one again: {error.message}")


def _write(reader: Reader, actions: Sequence[Action], *, dry_run: bool) -> None:
    for creation in (action for action in actions if action.verb is Verb.CREATE and not dry_run):
        # A workload must not be left held for a release that the server then refuses.
        with suppress(AlreadyExists):
            send(reader.client, creation, None, dry_run=True)
    for action in actions:
        if not dry_run:
            send(reader.client, action, action.target.resource_version if action.is_guarded else None)
        verb = f"would {action.verb.value}" if dry_run else _PAST[action.verb]
        say(f"{verb} {action.target}: {action.reason}")
