"""`kubectl kruise rescue`."""

import sys

import click

from kubectl_kruise.cli.output import say
from kubectl_kruise.cli.parsing import KruiseGroup
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.common.errors import UserError


@click.group("rescue", cls=KruiseGroup)
def command() -> None:
    """Let pod writes through in one namespace while kruise-manager is down."""


@command.command(
    examples="""
    # See what would change, and what new pods would lack
    kubectl kruise rescue start -n shop --dry-run

    # Open the namespace, and finish its rollouts from here
    kubectl kruise rescue start -n shop
    kubectl kruise reconcile -n shop --until-settled
    """
)
@click.option("--workloads", is_flag=True, help="Let edits to CloneSets, StatefulSets and DaemonSets through too.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Required when there is no terminal.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option(
    "--assume-no-manager", is_flag=True, help="State that kruise-manager is down, when its Lease may not be read."
)
@pass_session
def start(session: Session, workloads: bool, yes: bool, dry_run: bool, assume_no_manager: bool) -> None:
    """Exempt the namespace from kruise-manager's pod webhooks.

    Pods created from then on get no sidecars and no spreading. It is refused while a manager is serving.
    """
    from kubectl_kruise.rescue import steps

    flags = {"includes_workloads": workloads, "assumes_no_manager": assume_no_manager, "dry_run": dry_run}
    for line in steps.start(session.client, session.namespace, None if yes else _ask, **flags):
        say(line)


def _ask(question: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError("a rescue needs confirmation, and there is no terminal to ask on", remedy="pass --yes")
    click.confirm(question, abort=True, err=True)


@command.command(
    examples="""
    # List the pods that were created under the rescue, and leave it open
    kubectl kruise rescue stop -n shop --dry-run

    # End every rescue in the cluster
    kubectl kruise rescue stop -A
    """
)
@click.option("-A", "--all-namespaces", is_flag=True, help="End the rescue of every namespace.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@pass_session
def stop(session: Session, all_namespaces: bool, dry_run: bool) -> None:
    """Restore the webhooks, and list the pods that were created without them."""
    from kubectl_kruise.rescue import steps

    for line in steps.stop(session.client, None if all_namespaces else session.namespace, dry_run=dry_run):
        say(line)
