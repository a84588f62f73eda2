"""`rollout undo`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import edit_options
from kubectl_kruise.cli.everyday.runner import Run, has_template
from kubectl_kruise.cli.everyday.targets import resolve
from kubectl_kruise.kinds.deployment.edits import is_beyond_kubectl
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.edits import stepped_back
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.resources import DEPLOYMENTS, ROLLOUTS

if TYPE_CHECKING:
    from kubectl_kruise.everyday.undo import Rollback
    from kubectl_kruise.kind_api.kind import Kind


@click.command(
    "undo",
    cls=Everyday,
    examples="""
        kubectl kruise rollout undo cloneset/web
        kubectl kruise rollout undo asts/db --to-revision 3 --dry-run=server
        kubectl kruise rollout undo rollout/web --fast
    """,
)
@click.argument("targets", nargs=-1, metavar="TARGET...")
@click.option(
    "--to-revision", type=click.IntRange(min=0), default=0, metavar="N", help="Default: the one before the newest."
)
@click.option("--fast", is_flag=True, help="Send a Rollout back to an earlier step that has no traffic.")
@edit_options
def command(line: CommandLine, targets: Sequence[str], to_revision: int, fast: bool) -> None:
    """Go back to an earlier pod template, or a SidecarSet's earlier sidecars. A Rollout stands for its workload."""
    from kubectl_kruise.everyday.undo import Undo

    with Run(line) as run:
        found = resolve(line, targets)
        # Beside a Rollout, a native workload may be named twice, which only `Undo` would notice.
        has_rollout = not targets or any(each.resource == ROLLOUTS for each in found.own)
        found = run.with_natives(found, lambda native: has_rollout or is_beyond_kubectl(native))
        if fast:
            for item in run.each(found, lambda kind: kind.view is KruiseRollout, "fast rollback"):
                with run.attempt(item):
                    run.printer.show(run.change(item, stepped_back, "status"), "rolled back")
            return run.refuse_others(found, "fast rollback is not supported")
        undo = Undo(run.editor, to_revision)
        for item in run.each(found, _can_undo, "rolling back"):
            with run.attempt(item):
                if isinstance(rollback := undo.of(item), str):
                    run.printer.separate()
                    operands = [rollback, f"--namespace={item['metadata']['namespace']}"]
                    run.status = kubectl.call(line.for_kubectl(operands, ["--fast", "--selector"])) or run.status
                elif rollback:
                    _carry_out(run, rollback)
        return run.leave_to_kubectl(found, without=["--fast"])


def _can_undo(kind: "Kind") -> bool:
    return bool(has_template(kind) or kind.view is KruiseRollout or kind.history)


def _carry_out(run: Run, rollback: "Rollback") -> None:
    from kubectl_kruise.render.everyday.revisions import described_template

    live, number, edit, template = rollback
    if edit is None:
        return run.printer.show(live, f"skipped rollback (current template already matches revision {number})")
    changed, verb = run.change(live, edit), "rolled back"
    if template and run.printer.dry_run == "client":
        verb = ("" if KINDS.resource_of(live) == DEPLOYMENTS else "will roll back to ") + described_template(template)
    return run.printer.show(changed, verb)
