"""`rollout pause|resume|restart|approve|history`, and the group that also holds `status` and `undo`."""

from collections.abc import Callable, Sequence
from datetime import datetime

import click

from kubectl_kruise.cli.everyday import rollout_status, rollout_undo
from kubectl_kruise.cli.everyday.line import EverydayGroup, Line
from kubectl_kruise.cli.everyday.options import edit_options, file_options, output_options, selector_option
from kubectl_kruise.cli.everyday.runner import Run
from kubectl_kruise.cli.everyday.targets import resolve
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits import progress
from kubectl_kruise.edits.containers import restarted
from kubectl_kruise.edits.kinds import TEMPLATED, WORKLOADS
from kubectl_kruise.model.objects import CHANGE_CAUSE_ANNOTATION
from kubectl_kruise.model.resources import CLONESETS, REVISIONS, ROLLOUTS, Json, Resource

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
    line: Line, words: Sequence[str], kinds: Sequence[Resource], activity: str, edit: Callable[[Json], Json], verb: str
) -> None:
    with Run(line) as run:
        targets = run.template_targets(words, bare_type=True) if kinds == TEMPLATED else resolve(line, words)
        if run.printer.dry_run and (targets.other_words or targets.other_manifests):
            raise UserError(f"kubectl has no dry run for {activity} a native kind", remedy="name only Kruise kinds")
        run.edit(targets, kinds, activity, edit, verb)
        run.leave_to_kubectl(targets, without=["--dry-run"])


@command.command(examples="kubectl kruise rollout pause cloneset/web\nkubectl kruise rollout pause rollout/web")
@_targets
@edit_options
def pause(line: Line, targets: Sequence[str]) -> None:
    """Stop a CloneSet, Rollout or Deployment from updating more pods."""
    _edit(line, targets, (CLONESETS, ROLLOUTS), "pausing", progress.paused, "paused")


@command.command(examples="kubectl kruise rollout resume cloneset/web")
@_targets
@edit_options
def resume(line: Line, targets: Sequence[str]) -> None:
    """Let a paused rollout go on."""
    _edit(line, targets, (CLONESETS, ROLLOUTS), "resuming", progress.resumed, "resumed")


@command.command(examples="kubectl kruise rollout restart cloneset/web\nkubectl kruise rollout restart asts -l tier=db")
@_targets
@edit_options
def restart(line: Line, targets: Sequence[str]) -> None:
    """Roll every pod, by setting RESTARTED_AT in each container."""
    now = datetime.now().astimezone().isoformat(timespec="seconds").replace("+00:00", "Z")
    _edit(line, targets, TEMPLATED, "restarting", lambda item: restarted(item, now), "restarted")


@command.command(examples="kubectl kruise rollout approve rollout/web")
@_targets
@edit_options
def approve(line: Line, targets: Sequence[str]) -> None:
    """Let a Rollout that is paused at a step go on to the next."""
    with Run(line) as run:
        found = resolve(line, targets)
        for item in run.each(found, [ROLLOUTS], "approving"):
            with run.attempt(item):
                run.printer.show(run.change(item, progress.approved, "status"), "approved")
        run.refuse_others(found, "approving is not supported")


@command.command(
    examples="kubectl kruise rollout history cloneset/web\nkubectl kruise rollout history asts/db --revision 3"
)
@_targets
@click.option("--revision", type=click.IntRange(min=0), default=0, metavar="N", help="Show this revision's template.")
@file_options
@selector_option
@output_options
def history(line: Line, targets: Sequence[str], revision: int) -> None:
    """List revisions with their change causes. `kubectl kruise history` tells more."""
    from kubectl_kruise.model.revision import Revision
    from kubectl_kruise.planner.revisions import template_in
    from kubectl_kruise.render.everyday.revisions import cause_table, described_template

    with Run(line) as run:
        found = resolve(line, targets)
        for item in run.each(found, WORKLOADS, "viewing history"):
            with run.attempt(item):
                owned = {each.number: each for each in map(Revision, run.objects.controlled_by(item, REVISIONS))}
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
