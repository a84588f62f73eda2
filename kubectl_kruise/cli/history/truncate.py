"""`history truncate`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.options import data_option, dump_option
from kubectl_kruise.cli.output import note
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.sources import Wanted, open_cluster, open_source
from kubectl_kruise.cli.targets import manager_options, target_options
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import printable
from kubectl_kruise.model.manager import KruiseVersion

if TYPE_CHECKING:
    from kubectl_kruise.model.workload import Workload
    from kubectl_kruise.planner.actions import Action


@click.command(
    cls=KruiseCommand,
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
@data_option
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
    kruise_version: KruiseVersion | None,
    feature_gates: dict[str, bool],
) -> None:
    """Delete the oldest unused revisions, without asking.

    A revision stays if the status names it, a pod uses it, the present template matches it, or another object owns it.
    """
    from kubectl_kruise.everyday.truncation import preview_selected, truncate_selected

    log = _TruncationLog(dry_run, output)
    with log.record.closed_by(lambda: {"dryRun": dry_run, "errors": log.errors}):
        if filename is not None and not dry_run:
            raise UserError("a dump cannot be truncated", remedy="add --dry-run, or drop -f to work on the cluster")
        wanted = Wanted(target, all_namespaces, selector, kruise_version, feature_gates, writes=True)
        if dry_run:
            source = open_source(session, filename, wanted)
            has_workloads = preview_selected(source, keep, log)
        else:
            source = cluster = open_cluster(session, wanted)
            has_workloads = truncate_selected(cluster, keep, log)
    if not (output or has_workloads):
        note(f"No workloads found in {source.selection.where}.")
    if log.errors:
        raise click.exceptions.Exit(1)


class _TruncationLog:
    def __init__(self, dry_run: bool, output: str | None) -> None:
        from kubectl_kruise.render.record import ActionLog

        self.record = ActionLog(output)
        self.errors: list[str] = []
        self._dry_run = dry_run
        self._is_text = not output

    def is_intact(self) -> bool:
        return self.record.is_intact()

    def deleted(self, workload: "Workload", action: "Action") -> None:
        target = action.target
        subject = {"workload": str(workload), "namespace": workload.namespace, "verb": action.verb.value}
        fields = subject | {"kind": target.resource.kind, "name": target.name, "reason": action.reason}
        text = f"{_placed(workload)}: {'would delete' if self._dry_run else 'deleted'} {target} ({action.reason})"
        self.record.action(printable(text), fields, is_done=not self._dry_run)

    def untouched(self, workload: "Workload") -> None:
        if self._is_text:
            note(f"{_placed(workload)}: nothing to delete")

    def failed(self, workload: "Workload", error: UserError) -> None:
        self.fail(f"cannot truncate {_placed(workload)}: {error}")

    def fail(self, message: str) -> None:
        self.errors.append(message)
        note(f"error: {message}")


def _placed(workload: "Workload") -> str:
    return f"{workload} in {workload.namespace}"
