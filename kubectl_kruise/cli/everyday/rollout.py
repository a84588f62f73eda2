"""`rollout pause|resume|restart|approve|history`, and the group that also holds `status` and `undo`."""

from collections.abc import Callable, Sequence
from datetime import datetime

import click

from kubectl_kruise.cli.everyday import rollout_status, rollout_undo
from kubectl_kruise.cli.everyday.line import CommandLine, EverydayGroup
from kubectl_kruise.cli.everyday.options import edit_options, file_options, output_options, selector_option
from kubectl_kruise.cli.everyday.runner import Run, Supports, has_template, is_workload, known_resource
from kubectl_kruise.cli.everyday.targets import Targets, resolve
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits.containers import restarted
from kubectl_kruise.edits.pausing import paused, resumed
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.edits import approved
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.objects import CHANGE_CAUSE_ANNOTATION
from kubectl_kruise.model.resources import Json

_targets = click.argument("targets", nargs=-1, metavar="TARGET...")


@click.group(
    "rollout",
    cls=EverydayGroup,
    examples="""
        kubectl kruise rollout status cloneset/web --timeout 5m
        kubectl kruise rollout undo cloneset/web
    """,
)
def command() -> None:
    """Follow, pause, restart, approve or undo a rollout.

    TARGET is TYPE NAME..., TYPE/NAME..., a TYPE alone for all of its objects, or the NAME of a CloneSet.
    """


command.add_command(rollout_status.command)
command.add_command(rollout_undo.command)


def _edit(
    run: Run, targets: Targets, supports: Supports, activity: str, edit: Callable[[Json], Json], verb: str
) -> None:
    if run.printer.dry_run and (targets.other_words or targets.other_manifests):
        raise UserError(f"kubectl has no dry run for {activity} a native kind", remedy="name only Kruise kinds")
    run.edit(targets, supports, activity, edit, verb)
    run.leave_to_kubectl(targets, without=["--dry-run"])


def _switch(
    line: CommandLine, words: Sequence[str], activity: str, switch: Callable[[Json, str], Json], verb: str
) -> None:
    def edit(item: Json) -> Json:
        field_of = KINDS[known_resource(item)].edits.pause_field
        assert field_of
        return switch(item, field_of(item))

    with Run(line) as run:
        _edit(run, resolve(line, words), lambda kind: kind.edits.pause_field, activity, edit, verb)


@command.command(examples="kubectl kruise rollout pause cloneset/web\nkubectl kruise rollout pause rollout/web")
@_targets
@edit_options
def pause(line: CommandLine, targets: Sequence[str]) -> None:
    """Stop a CloneSet, SidecarSet, Rollout or Deployment from updating more pods."""
    _switch(line, targets, "pausing", paused, "paused")


@command.command(examples="kubectl kruise rollout resume cloneset/web")
@_targets
@edit_options
def resume(line: CommandLine, targets: Sequence[str]) -> None:
    """Let a paused rollout go on."""
    _switch(line, targets, "resuming", resumed, "resumed")


@command.command(examples="kubectl kruise rollout restart cloneset/web\nkubectl kruise rollout restart asts -l tier=db")
@_targets
@edit_options
def restart(line: CommandLine, targets: Sequence[str]) -> None:
    """Roll every pod, by setting RESTARTED_AT in each container."""
    now = datetime.now().astimezone().isoformat(timespec="seconds").replace("+00:00", "Z")
    with Run(line) as run:
        found = run.template_targets(targets, bare_type=True)
        _edit(run, found, has_template, "restarting", lambda item: restarted(item, now), "restarted")


@command.command(examples="kubectl kruise rollout approve rollout/web")
@_targets
@click.option("--step", type=click.IntRange(min=1), metavar="N", help="Refuse unless it is at this step.")
@click.option("--release", metavar="ID", help="Refuse unless it is in this release, as `status` prints it.")
@edit_options
def approve(line: CommandLine, targets: Sequence[str], step: int | None, release: str | None) -> None:
    """Let a Rollout that is paused at a step go on to the next."""
    with Run(line) as run:
        found = resolve(line, targets)
        for item in run.each(found, lambda kind: kind.view is KruiseRollout, "approving"):
            with run.attempt(item):
                run.printer.show(run.change(item, lambda live: approved(live, step, release), "status"), "approved")
        run.refuse_others(found, "approving is not supported")


@command.command(
    examples="kubectl kruise rollout history cloneset/web\nkubectl kruise rollout history asts/db --revision 3"
)
@_targets
@click.option("--revision", type=click.IntRange(min=0), default=0, metavar="N", help="Show this revision's template.")
@file_options
@selector_option
@output_options
def history(line: CommandLine, targets: Sequence[str], revision: int) -> None:
    """List revisions with their change causes. `kubectl kruise history` tells more."""
    from kubectl_kruise.everyday.revisions import revisions_by_number
    from kubectl_kruise.planner.revisions import template_in
    from kubectl_kruise.render.everyday.revisions import cause_table, described_template

    with Run(line) as run:
        found = resolve(line, targets)
        run.settle(found, targets)
        for item in run.each(found, lambda kind: is_workload(kind) or kind.history, "viewing history"):
            with run.attempt(item):
                owned = revisions_by_number(run.reader, item)
                if revision and revision not in owned:
                    problem = f"unable to find the specified revision {revision}"
                    raise UserError(problem, remedy="list them without --revision")
                if revision:
                    text = f"with revision #{revision}\n{described_template(template_in(owned[revision]))}"
                else:
                    text = "\n" + cause_table(
                        {n: each.annotations.get(CHANGE_CAUSE_ANNOTATION) for n, each in owned.items()}
                    )
                run.printer.show(item, text)
        run.leave_to_kubectl(found)
