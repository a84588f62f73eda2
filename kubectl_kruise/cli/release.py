"""`kubectl kruise release`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.output import note, say, warn
from kubectl_kruise.cli.parsing import KruiseCommand, KruiseGroup
from kubectl_kruise.cli.session import Session, pass_session

if TYPE_CHECKING:
    from kubectl_kruise.kinds.batchrelease.commands import Caller

_target = click.argument("target", nargs=-1, required=True, metavar="TARGET")
_dry_run = click.option("--dry-run", is_flag=True, help="Print the writes and their reasons, and make none.")


@click.group("release", cls=KruiseGroup)
def command() -> None:
    """Release a new template in batches, each of which waits for approval.

    These commands only say what is wanted. 'kubectl kruise reconcile', or Kruise Rollouts, carries it out.
    """


@command.command(
    cls=KruiseCommand,
    examples="""
    # One pod, then a quarter, then all
    kubectl kruise release start web --batches 1,25%,100% --image app=shop:2

    # Try the template in a manifest on a canary beside a Deployment
    kubectl kruise release start deployment/api --batches 1,3 -f api.yaml
    """,
)
@_target
@click.option("--batches", required=True, metavar="N,P%,...", help="How many pods are updated by the end of each.")
@click.option("--image", "images", multiple=True, metavar="CONTAINER=IMAGE", help="A new image. May be repeated.")
@click.option("-f", "--filename", metavar="MANIFEST", help="Take the pod template from this file; - is stdin.")
@click.option(
    "--style",
    type=click.Choice(["partition", "canary", "blue-green"]),
    help="Default: canary for a Deployment, else partition.",
)
@click.option("--failure-threshold", metavar="N|P%", help="How many of the updated pods may be unready. Default: 0.")
@click.option("--restart", is_flag=True, help="Begin a release that is under way again, at its first batch.")
@_dry_run
@pass_session
def start(
    session: Session,
    /,
    target: Sequence[str],
    batches: str,
    images: Sequence[str],
    filename: str | None,
    style: str | None,
    failure_threshold: str | None,
    restart: bool,
    dry_run: bool,
) -> None:
    """Change the template with every pod held, and open the first batch.

    With neither --image nor -f, it releases a template that the workload has already, and holds back.
    """
    if images and filename is not None:
        raise click.UsageError("--image cannot be combined with -f")
    from kubectl_kruise.kinds.batchrelease import commands

    request = commands.request_of(batches, style, failure_threshold, restarts=restart)
    commands.start(_caller(session), target, request, images, filename, dry_run=dry_run)


@command.command(
    cls=KruiseCommand,
    examples="""
    # Open the next batch or, after the last, finish
    kubectl kruise release promote web

    # In a pipeline, name the batch, so that a retry cannot open one more
    kubectl kruise release promote web --to 2
    """,
)
@_target
@click.option("--to", metavar="N|end", help="The batch to open, counting from 1. One that is open is left so.")
@click.option("--force", is_flag=True, help="Go on although the open batch is not ready, or a batch is skipped.")
@_dry_run
@pass_session
def promote(session: Session, /, target: Sequence[str], to: str | None, force: bool, dry_run: bool) -> None:
    """Open the next batch, or finish, once the open batch is ready."""
    if to not in (None, "end") and not (to and to.isascii() and to.isdigit() and len(to) < 10):
        raise click.BadParameter(f"{to!r} is neither the number of a batch nor 'end'", param_hint="--to")
    from kubectl_kruise.kinds.batchrelease import commands

    commands.promote(_caller(session), target, to, is_forced=force, dry_run=dry_run)


@command.command(cls=KruiseCommand, examples="kubectl kruise release abort web")
@_target
@_dry_run
@pass_session
def abort(session: Session, /, target: Sequence[str], dry_run: bool) -> None:
    """Restore the old template, and only then let go, so that every pod returns to it."""
    from kubectl_kruise.kinds.batchrelease import commands

    commands.abort(_caller(session), target, dry_run=dry_run)


def _caller(session: Session) -> "Caller":
    from kubectl_kruise.kinds.batchrelease.commands import Caller
    from kubectl_kruise.kinds.registry import KINDS
    from kubectl_kruise.source.reader import Reader

    return Caller(Reader(session.client, KINDS), session.namespace, say, note, warn)
