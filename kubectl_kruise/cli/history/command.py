"""`history`: list, show and compare a workload's revisions."""

import os
from collections.abc import Sequence

import click

from kubectl_kruise.cli.history.reading import read_one_timeline, read_timelines
from kubectl_kruise.cli.history.truncate import truncate
from kubectl_kruise.cli.options import data_option, dump_option
from kubectl_kruise.cli.output import echo_document, note
from kubectl_kruise.cli.parsing import KruiseGroup
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.targets import target_options
from kubectl_kruise.common.text import printable

_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}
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


command.add_command(truncate)


@command.command("list", examples="kubectl kruise history web\nkubectl kruise history -f dump.yaml -o json")
@target_options
@dump_option
@data_option
@pass_session
def list_revisions(
    session: Session, target: Sequence[str], all_namespaces: bool, selector: str, filename: str | None, output: str
) -> None:
    """List revisions, who uses them, and what each changed."""
    from kubectl_kruise.render.history import entry_json, identity, table

    timelines, source = read_timelines(session, filename, target, all_namespaces, selector)
    if output:
        listed = [identity(each.workload) | {"revisions": [*map(entry_json, each.entries)]} for each in timelines]
        return echo_document({"workloads": listed}, output)
    if not timelines:
        note(f"No workloads found in {source.selection.where}.")
    for position, timeline in enumerate(timelines):
        title = printable(" in namespace ".join(filter(None, (repr(timeline.workload), timeline.workload.namespace))))
        body = f"{title}\n{table(timeline, source.now())}" if timeline.entries else f"{title} has no revisions"
        click.echo(f"\n{body}" if position else body)
    return None


@command.command(examples="kubectl kruise history show web\nkubectl kruise history show cloneset/web 3 -o json")
@click.argument("operands", nargs=-1, metavar="TARGET [REVISION]")
@_revision_option
@dump_option
@data_option
@pass_session
def show(
    session: Session, operands: Sequence[str], revisions: Sequence[str], filename: str | None, output: str
) -> None:
    """Print the pod template of a revision; by default, of the newest."""
    from kubectl_kruise.diagnose.history import stored_template
    from kubectl_kruise.planner.revisions import template_in
    from kubectl_kruise.render.history import entry_json, heading, identity, template_lines

    timeline, now, words = read_one_timeline(session, filename, operands, revisions, most=1)
    entry = timeline.find(words[0]) if words else timeline.newest()
    template_in(entry.revision)
    if output:
        revision = entry_json(entry) | {"template": stored_template(entry.revision)}
        echo_document(identity(timeline.workload) | {"revision": revision}, output)
    else:
        click.echo(heading(entry, now) + "\n".join(template_lines(entry.revision)))


@command.command(examples="kubectl kruise history diff web\nkubectl kruise history diff cloneset/web 2 5")
@click.argument("operands", nargs=-1, metavar="TARGET [FROM [TO]]")
@_revision_option
@dump_option
@data_option
@pass_session
def diff(
    session: Session, operands: Sequence[str], revisions: Sequence[str], filename: str | None, output: str
) -> None:
    """Compare two revisions. TO is the newest unless given, and FROM the one before it."""
    from kubectl_kruise.diagnose.history import changes
    from kubectl_kruise.planner.revisions import template_in
    from kubectl_kruise.render.history import identity, unified_diff

    timeline, _, words = read_one_timeline(session, filename, operands, revisions, most=2)
    old, new = timeline.pair(words)
    for each in (old, new):
        template_in(each)
    if output:
        ends = {end: {"revision": each.number, "name": each.name} for end, each in (("from", old), ("to", new))}
        echo_document(identity(timeline.workload) | ends | {"changes": changes(old, new)}, output)
    elif lines := unified_diff(old, new):
        click.echo("\n".join(_coloured(line) for line in lines))
    else:
        note(f"Revisions {old.number} and {new.number} hold the same template.")


def _coloured(line: str) -> str:
    colour = None if os.environ.get("NO_COLOR") else _DIFF_COLOURS.get(line[:1])
    return click.style(line, fg=colour) if colour else line
