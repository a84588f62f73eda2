"""`kubectl kruise install-crds`."""

import click

from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session


@click.command(
    "install-crds",
    cls=KruiseCommand,
    examples="""
    # See which CRDs are missing
    kubectl kruise install-crds --dry-run
    """,
)
@click.option("--dry-run", is_flag=True, help="Say what would be created, and change nothing.")
@pass_session
def command(session: Session, dry_run: bool) -> None:
    """Install the CRDs that the cluster lacks. One that exists is never altered."""
    from kubectl_kruise.kube.crds import install_crds

    for name, was_absent in install_crds(session.client, dry_run=dry_run):
        outcome = "created" if was_absent else "exists, left as it is"
        click.echo(f"crd/{name} {outcome}{' (dry run)' if dry_run else ''}")
