"""Reads what a release command needs, asks the planner for its writes, and makes them."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import patched
from kubectl_kruise.controller.writing.writes import send
from kubectl_kruise.diagnose.commands import kruise
from kubectl_kruise.formats.manifests import read_documents
from kubectl_kruise.kind_api.selection import Selection, select
from kubectl_kruise.kinds.batchrelease.plan import RollingStyle, read_batch, refuse_decrease
from kubectl_kruise.kinds.batchrelease.planner.abort import order_abort
from kubectl_kruise.kinds.batchrelease.planner.admission import release_of
from kubectl_kruise.kinds.batchrelease.planner.orders import Order, with_template
from kubectl_kruise.kinds.batchrelease.planner.origins import keeper_of
from kubectl_kruise.kinds.batchrelease.planner.promote import intended_batch, order_promotion
from kubectl_kruise.kinds.batchrelease.planner.start import ReleaseRequest, order_start
from kubectl_kruise.kinds.batchrelease.templates import template_from, with_images
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.kube.errors import AlreadyExists, Conflict, UnknownOutcome
from kubectl_kruise.kube.guarded import write_guarded
from kubectl_kruise.model.int_or_percent import IntOrPercent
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
from kubectl_kruise.source.reads import Reads

_PAST = {Verb.CREATE: "created", Verb.PATCH: "patched", Verb.DELETE: "deleted"}


class Caller(NamedTuple):
    """Where a command works, and how it speaks to the user."""

    reader: Reader
    namespace: str
    say: Callable[[str], None]
    note: Callable[[str], None]
    warn: Callable[[str], None]

    def select(self, target: Sequence[str], views: Sequence[type[Managed]]) -> Selection:
        kinds = self.reader.kinds
        return select(target, [*map(kinds.of, views)], kinds, self.namespace)


def request_of(batches: str, style: str | None, failure_threshold: str | None, *, restarts: bool) -> ReleaseRequest:
    if not batches.strip():
        raise UserError("--batches is empty", remedy="list at least one, as in 1,25%,100%")
    amounts = tuple(_amount(text, "--batches") for text in batches.split(","))
    refuse_decrease(amounts, "--batches")
    threshold = None if failure_threshold is None else _amount(failure_threshold, "--failure-threshold")
    chosen = next((each for each in RollingStyle if str(each) == style), None)
    return ReleaseRequest(amounts, chosen, threshold, secrets.token_hex(4), restarts)


def _amount(text: str, flag: str) -> IntOrPercent:
    text = text.strip()
    return read_batch(int(text) if text.isascii() and text.isdigit() and len(text) < 10 else text, flag)


def start(
    caller: Caller,
    target: Sequence[str],
    request: ReleaseRequest,
    images: Sequence[str],
    filename: str | None,
    *,
    dry_run: bool,
) -> None:
    documents = None if filename is None else read_documents(filename)
    reader, selection = caller.reader, caller.select(target, RELEASABLE)
    manager = acting_in(reader, manager_of(reader, None, {}), [selection.namespace])
    has_checked_loss = False

    def decide() -> Order:
        nonlocal has_checked_loss
        snapshot = Snapshot()
        [workload] = reader.workloads(selection, snapshot)
        _read_surroundings(reader, snapshot, workload)
        with Reads(reader, snapshot) as reads:
            reads.every(KruiseRollout, workload.namespace)
        if unread := snapshot.unknown.get(KruiseRollout):
            caller.warn(f"cannot tell whether a Rollout releases {workload} too: {unread}")
        if documents is None:
            template = with_images(workload, images)
        else:
            template = template_from(documents, filename or "", workload, reader.client, caller.warn)
        order = order_start(workload, template, request, snapshot, manager)
        if order.actions and not has_checked_loss:
            # A forecast takes long enough to lose every race against a controller, so once must do.
            _warn_of_loss(caller, workload, template)
            has_checked_loss = True
        return order

    _carry_out(caller, decide, dry_run=dry_run)


def _warn_of_loss(caller: Caller, workload: Managed, template: Json) -> None:
    """Of the whole release, with every batch open."""
    if not (isinstance(workload, Workload) and workload.loses_pvcs_by_recreation):
        return
    edited = patched(with_template(workload, template).raw, workload.rolling_patch(partition=None, paused=None))
    if warning := loss_warning(caller.reader, Change(workload, type(workload)(edited)), f"this release of {workload}"):
        caller.warn(f"{warning}; an abort does not bring a PVC back")


def promote(caller: Caller, target: Sequence[str], to: str | None, *, is_forced: bool, dry_run: bool) -> None:
    reader, selection = caller.reader, caller.select(target, (*RELEASABLE, BatchRelease))
    # Chosen once, so that another attempt at a write that did land cannot open one batch more.
    index = int(to) - 1 if to and to != "end" else None

    def decide() -> Order:
        nonlocal index
        release, snapshot = _read_release(reader, selection)
        if index is None:
            index = len(release.plan.batches) if to else intended_batch(release)
        return order_promotion(release, snapshot, index, is_forced=is_forced)

    _carry_out(caller, decide, dry_run=dry_run)


def abort(caller: Caller, target: Sequence[str], *, dry_run: bool) -> None:
    reader, selection = caller.reader, caller.select(target, (*RELEASABLE, BatchRelease))
    manager = acting_in(reader, manager_of(reader, None, {}), [selection.namespace])
    _carry_out(caller, lambda: order_abort(*_read_release(reader, selection), manager), dry_run=dry_run)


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
    with Reads(reader, snapshot) as reads:
        for view in (BatchRelease, *canaries, keeper_of(workload), Pod):
            reads.every(view, workload.namespace)
        reads.wait(needs_all=True)


def _carry_out(caller: Caller, decide: Callable[[], Order], *, dry_run: bool) -> None:
    """A write that met a change, or got no answer, is followed by a new look and a new decision."""

    def attempt() -> Order:
        order = decide()
        _write(caller, order.actions, dry_run=dry_run)
        return order

    order = write_guarded(attempt, remedy="it is safe to run the command again", again_after=(Conflict, UnknownOutcome))
    for warning in order.warnings:
        caller.warn(warning)
    caller.say(order.outlook)
    if order.pending and not dry_run:
        caller.note("unless 'kubectl kruise reconcile' or Kruise Rollouts is running, carry it out with:")
        caller.note(f"  {kruise(order.pending, 'reconcile', '--until-settled')}")
    if order.receipt and not dry_run:
        try:
            send(caller.reader.client, order.receipt, None)
        except UserError as error:
            caller.warn(f"the next 'release promote' without --to may only report this one again: {error.message}")


def _write(caller: Caller, actions: Sequence[Action], *, dry_run: bool) -> None:
    for creation in (action for action in actions if action.verb is Verb.CREATE and not dry_run):
        # A workload must not be left held for a release that the server then refuses.
        with suppress(AlreadyExists):
            send(caller.reader.client, creation, None, dry_run=True)
    for action in actions:
        if not dry_run:
            send(caller.reader.client, action, action.target.resource_version if action.is_guarded else None)
        verb = f"would {action.verb.value}" if dry_run else _PAST[action.verb]
        caller.say(f"{verb} {action.target}: {action.reason}")
