"""`history`: list, show, compare and truncate a workload's revisions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import click

from kubectl_kruise.cli.dump.opening import dump_option, open_dump
from kubectl_kruise.cli.output import echo_document
from kubectl_kruise.cli.session import KruiseGroup, Session, pass_session
from kubectl_kruise.cli.targets import manager_options, selection_of, target_options
from kubectl_kruise.model.errors import UserError
from kubectl_kruise.model.manager import NEWEST_RELEASE, Release
from kubectl_kruise.model.text import printable, some_of

if TYPE_CHECKING:
    from kubectl_kruise.model.managed import Managed
    from kubectl_kruise.model.resources import Json
    from kubectl_kruise.model.selection import Selection
    from kubectl_kruise.model.workload import Workload
    from kubectl_kruise.planner.actions import Action
    from kubectl_kruise.views.history import Timeline

_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}
_output_option = click.option("-o", "--output", type=click.Choice(["json", "yaml"]), help="Print data, not text.")
_revision_option = click.option(
    "--revision", "revisions", multiple=True, metavar="REVISION", help="A revision, in place of the operand."
)


@click.group(
    "history",
    cls=KruiseGroup,
    default_command="list",
    examples="""
        kubectl kruise history web
        kubectl kruise history show web 3
        kubectl kruise history diff web
        kubectl kruise history truncate web --keep 2 --dry-run
    """,
)
def command() -> None:
    """List, show, compare and truncate revisions. A revision goes by its number, its name or its hash."""


@command.command("list", examples="kubectl kruise history web\nkubectl kruise history -f dump.yaml -o json")
@target_options
@dump_option
@_output_option
@pass_session
def list_revisions(
    session: Session, target: Sequence[str], all_namespaces: bool, selector: str, filename: str | None, output: str
) -> None:
    """List revisions, who uses them, and what each changed."""
    from kubectl_kruise.views.history import identity, table

    timelines, now, where = _read(session, filename, target, all_namespaces, selector)
    if output:
        listed = [identity(each.workload) | {"revisions": [e.as_json() for e in each.entries]} for each in timelines]
        return echo_document({"workloads": listed}, output)
    if not timelines:
        _note(f"No workloads found in {where}.")
    for position, timeline in enumerate(timelines):
        title = printable(f"{timeline.workload} in namespace {timeline.workload.namespace}")
        body = f"{title}\n{table(timeline, now)}" if timeline.entries else f"{title} has no revisions"
        click.echo(f"\n{body}" if position else body)
    return None


@command.command(examples="kubectl kruise history show web\nkubectl kruise history show cloneset/web 3 -o json")
@click.argument("operands", nargs=-1, metavar="TARGET [REVISION]")
@_revision_option
@dump_option
@_output_option
@pass_session
def show(
    session: Session, operands: Sequence[str], revisions: Sequence[str], filename: str | None, output: str
) -> None:
    """Print the pod template of a revision; by default, of the newest."""
    from kubectl_kruise.planner.revisions import template_in
    from kubectl_kruise.views.history import heading, identity
    from kubectl_kruise.views.history_changes import template_lines, template_of

    timeline, now, words = _read_one(session, filename, operands, revisions, most=1)
    entry = timeline.find(words[0]) if words else timeline.newest()
    template_in(entry.revision)
    if output:
        revision = entry.as_json() | {"template": template_of(entry.revision)}
        echo_document(identity(timeline.workload) | {"revision": revision}, output)
    else:
        click.echo(heading(entry, now) + "\n".join(template_lines(entry.revision)))


@command.command(examples="kubectl kruise history diff web\nkubectl kruise history diff cloneset/web 2 5")
@click.argument("operands", nargs=-1, metavar="TARGET [FROM [TO]]")
@_revision_option
@dump_option
@_output_option
@pass_session
def diff(
    session: Session, operands: Sequence[str], revisions: Sequence[str], filename: str | None, output: str
) -> None:
    """Compare two revisions. TO is the newest unless given, and FROM the one before it."""
    from kubectl_kruise.planner.revisions import template_in
    from kubectl_kruise.views.history import identity
    from kubectl_kruise.views.history_changes import changes, unified_diff

    timeline, _, words = _read_one(session, filename, operands, revisions, most=2)
    old, new = timeline.pair(words)
    for each in (old, new):
        template_in(each)
    if output:
        ends = {end: {"revision": each.number, "name": each.name} for end, each in (("from", old), ("to", new))}
        echo_document(identity(timeline.workload) | ends | {"changes": changes(old, new)}, output)
    elif lines := unified_diff(old, new):
        click.echo("\n".join(_coloured(line) for line in lines))
    else:
        _note(f"Revisions {old.number} and {new.number} hold the same template.")


@command.command(
    examples="kubectl kruise history truncate web --keep 2\nkubectl kruise history truncate -A --dry-run",
)
@target_options
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many unused revisions to keep. Default: the workload's revisionHistoryLimit.",
)
@click.option("--dry-run", is_flag=True, help="Name what would be deleted, and delete nothing.")
@dump_option
@_output_option
@manager_options
@pass_session
def truncate(
    session: Session,
    target: Sequence[str],
    all_namespaces: bool,
    selector: str,
    keep: int | None,
    dry_run: bool,
    filename: str | None,
    output: str,
    kruise_version: Release | None,
    feature_gates: dict[str, bool],
) -> None:
    """Delete the oldest unused revisions, without asking.

    A revision stays if the status names it, a pod uses it, the present template matches it, or another object owns it.
    """
    from kubectl_kruise.controller.writing.truncation import Truncation
    from kubectl_kruise.kube.reading import Reader
    from kubectl_kruise.model.snapshot import Snapshot
    from kubectl_kruise.survey.context import manager_of

    log = _TruncationLog(dry_run, is_text=not output)
    if filename is not None:
        if not dry_run:
            raise UserError("a dump cannot be truncated", remedy="add --dry-run, or drop -f to work on the cluster")
        opened = open_dump(session, filename, target, all_namespaces, selector, kruise_version, feature_gates)
        snapshot, selection = opened.snapshot, opened.selection
        workloads = _with_history(opened.workloads, selection)
        Truncation(opened.context.manager.release, keep, log).rehearse(workloads, snapshot)
    else:
        reader, snapshot = Reader(session.client), Snapshot()
        selection = selection_of(session, target, all_namespaces, selector)
        workloads = _with_history(reader.workloads(selection, snapshot), selection)
        release = manager_of(reader, kruise_version, feature_gates).release
        Truncation(release, keep, log).run(workloads, reader, dry_run=dry_run)
    for kind in selection.kinds:
        if kind in snapshot.unknown:
            log.fail(snapshot.unknown[kind])
    if output:
        echo_document({"dryRun": dry_run, "actions": log.actions, "errors": log.errors}, output)
    elif not workloads:
        _note(f"No workloads found in {selection.where}.")
    if log.errors:
        raise click.exceptions.Exit(1)


class _TruncationLog:
    def __init__(self, dry_run: bool, *, is_text: bool) -> None:
        self.actions: list[Json] = []
        self.errors: list[str] = []
        self._verb = "would delete" if dry_run else "deleted"
        self._is_text = is_text

    def deleted(self, workload: "Workload", action: "Action") -> None:
        target = action.target
        subject = {"workload": str(workload), "namespace": workload.namespace, "verb": action.verb.value}
        self.actions.append(subject | {"kind": target.resource.kind, "name": target.name, "reason": action.reason})
        if self._is_text:
            click.echo(printable(f"{_placed(workload)}: {self._verb} {target} ({action.reason})"))

    def untouched(self, workload: "Workload") -> None:
        if self._is_text:
            _note(f"{_placed(workload)}: nothing to delete")

    def failed(self, workload: "Workload", error: UserError) -> None:
        self.fail(f"cannot truncate {_placed(workload)}: {error}")

    def fail(self, message: str) -> None:
        self.errors.append(message)
        _note(f"error: {message}")


class _Found(NamedTuple):
    timelines: list["Timeline"]
    now: float
    where: str


def _read(
    session: Session, filename: str | None, target: Sequence[str], all_namespaces: bool = False, selector: str = ""
) -> _Found:
    from kubectl_kruise.model.pod import Pod
    from kubectl_kruise.model.revision import Revision
    from kubectl_kruise.model.snapshot import Snapshot
    from kubectl_kruise.views.history import Timeline

    if filename is not None:
        opened = open_dump(session, filename, target, all_namespaces, selector)
        snapshot, selection, now = opened.snapshot, opened.selection, opened.context.now
        workloads = _with_history(opened.workloads, selection)
        if workloads and Revision in snapshot.unknown:
            message = f"the revisions in {filename} are unknown: {snapshot.unknown[Revision]}"
            raise UserError(message, remedy="save it again, with controllerrevisions")
    else:
        from kubectl_kruise.kube.reading import Reader

        reader, snapshot = Reader(session.client), Snapshot()
        selection = selection_of(session, target, all_namespaces, selector)
        workloads = _with_history(reader.workloads(selection, snapshot), selection)
        reader.fill(snapshot, [Revision] if workloads else [], selection.namespace)
        reader.fill(snapshot, [Pod] if workloads else [], selection.namespace, tolerant=True)
        now = reader.client.now()
    for view in (*selection.kinds, Pod):
        if view in snapshot.unknown:
            _note(f"Warning: {view.resource.plural} are unknown: {snapshot.unknown[view]}")
    for workload in workloads:
        if not workload.is_observed:
            _note(f"Warning: no controller has seen the latest change to {workload}, so a revision may be yet to come")
    return _Found([Timeline(each, snapshot, NEWEST_RELEASE) for each in workloads], now, selection.where)


def _read_one(
    session: Session, filename: str | None, operands: Sequence[str], flagged: Sequence[str], *, most: int
) -> tuple["Timeline", float, list[str]]:
    """The one workload that the operands start with, the time, and the words that name revisions."""
    if not operands:
        raise click.UsageError("name a workload", click.get_current_context())
    length = 2 if len(operands) > 1 and _is_kind(operands[0]) else 1
    words = [*operands[length:], *flagged]
    if len(words) > most:
        raise click.UsageError(f"too many revisions: {' '.join(words)}", click.get_current_context())
    timelines, now, _ = _read(session, filename, operands[:length])
    if len(timelines) > 1:
        namespaces = some_of([each.workload.namespace for each in timelines])
        raise UserError(f"{timelines[0].workload} is in the namespaces {namespaces}", remedy="choose one with -n")
    return timelines[0], now, words


def _is_kind(word: str) -> bool:
    from kubectl_kruise.model.selection import kind_spelt
    from kubectl_kruise.planner.kinds import PLANNERS

    with suppress(UserError):
        return bool(kind_spelt(word, PLANNERS))
    return False


def _with_history(found: Sequence["Managed"], selection: "Selection") -> list["Workload"]:
    from kubectl_kruise.model.workload import Workload

    workloads = [each for each in found if isinstance(each, Workload)]
    if selection.name and not workloads:
        raise UserError(f"{found[0]} has no revisions of its own", remedy="name a workload that runs pods")
    return workloads


def _placed(workload: "Workload") -> str:
    return f"{workload} in {workload.namespace}"


def _coloured(line: str) -> str:
    import os

    colour = None if os.environ.get("NO_COLOR") else _DIFF_COLOURS.get(line[:1])
    return click.style(line, fg=colour) if colour else line


def _note(text: str) -> None:
    click.echo(printable(text), err=True)
