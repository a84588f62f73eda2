"""`describe rollout`."""

import time
from collections.abc import Sequence

import click

from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import shared
from kubectl_kruise.cli.everyday.runner import Run
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.edits import workload_stub
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import ROLLOUTS, Json

# Pods change without the Rollout doing so.
_REFRESH_SECONDS = 5


@click.command(
    "describe",
    cls=Everyday,
    examples="kubectl kruise describe rollout web\nkubectl kruise describe rollout web --all -w --timeout 600",
)
@click.argument("operands", nargs=-1, metavar="rollout NAME...")
@click.option("-w", "--watch", is_flag=True, help="Print it again whenever it changes.")
@click.option("--timeout", type=click.IntRange(0, 2**31), default=0, metavar="SECONDS", help="End -w, and exit 1.")
@shared("--all", is_flag=True, help="List the updated pods of every batch, not just of the present one.")
@shared("--no-color", is_flag=True, hidden=True)
def command(line: CommandLine, operands: Sequence[str], watch: bool, timeout: int) -> None:
    """Show a Rollout: its steps, its workload and the pods of its batch. kubectl describes other kinds."""
    spelling, *names = [*operands[0].split("/", 1), *operands[1:]] if operands else ["rollout"]
    if spelling != "ro" and not KINDS.written(spelling, [ROLLOUTS]):
        line.hand_over()
    if not names:
        raise UserError("required rollout name not specified")
    with Run(line) as run:
        if watch and len(names) > 1:
            raise UserError("watch is only supported on a single rollout")
        if watch:
            _follow(run, names[0], timeout)
        for name in names:
            with run.attempt():
                click.echo(_description(run, name, line.session.client.now()))


def _description(run: Run, name: str, now: float) -> str:
    from kubectl_kruise.kinds.rollout.page import described_rollout
    from kubectl_kruise.source.members import selected_by

    rollout = run.get(KruiseRollout, name)
    workload: Json = {}
    pods: list[Json] = []
    # A Rollout whose workload is missing is one that somebody badly wants described.
    with run.attempt(rollout):
        stub = workload_stub(rollout)
        if (resource := KINDS.resource_of(stub)) and (resource.is_built_in or KINDS[resource].is_kruise_workload):
            workload = run.get(KINDS[resource].view, stub["metadata"]["name"])
            pods = [each.raw for each in selected_by(run.reader, workload, Pod)]
    return described_rollout(KruiseRollout(rollout), workload, pods, now, all_batches=run.line.is_on("--all"))


def _follow(run: Run, name: str, timeout: int) -> None:
    from kubectl_kruise.source.changes import changes_to

    deadline, shown = time.monotonic() + (timeout or float("inf")), ""
    with changes_to(run.reader, KruiseRollout, run.line.session.namespace, name) as wait:
        while time.monotonic() < deadline:
            if (text := _description(run, name, run.line.session.client.now())) != shown:
                click.clear()
                click.echo(shown := text)
            wait(min(deadline - time.monotonic(), _REFRESH_SECONDS))
    raise UserError("timed out waiting for the condition")
