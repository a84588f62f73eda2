"""`kubectl kruise demo`."""

import tempfile
from pathlib import Path

import click

from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.sandbox import open_sandbox


@click.command("demo", cls=KruiseCommand, examples="kubectl kruise demo")
def command() -> None:
    """Run a CloneSet, get it stuck and free it again, in a sandbox that is thrown away afterwards.

    The control plane is real and the nodes are simulated. Your own kubeconfig and clusters are never touched.
    """
    with (
        tempfile.TemporaryDirectory(prefix="kruise-demo-") as folder,
        open_sandbox(Path(folder, "sandbox"), crds=True) as sandbox,
    ):
        from kubectl_kruise.sandbox.demo import Tour

        Tour(sandbox, Path(folder), click.echo).give()
    click.echo("\nThe sandbox is gone. To have one of your own: kubectl kruise sandbox up", err=True)
