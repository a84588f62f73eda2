"""`kubectl kruise sandbox`: a throwaway control plane on this machine."""

import os
import shlex
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.output import note
from kubectl_kruise.cli.parsing import KruiseGroup
from kubectl_kruise.common.errors import UserError

if TYPE_CHECKING:
    from kubectl_kruise.sandbox.control_plane import Sandbox

_CONTROLLERS = ("deployment", "replicaset", "statefulset", "daemonset", "job", "resourcequota", "disruption")

_directory_option = click.option(
    "--dir",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    help="The sandbox's folder.  [default: ~/.cache/kubectl-kruise/sandbox]",
)


@click.group("sandbox", cls=KruiseGroup)
def command() -> None:
    """Run a throwaway control plane, with simulated nodes, on this machine."""


@command.command(examples='eval "$(kubectl kruise sandbox up)"')
@_directory_option
@click.option("--nodes", type=click.IntRange(0, 1000), default=3, show_default=True, help="Nodes to simulate.")
@click.option(
    "--controller",
    "controllers",
    type=click.Choice(_CONTROLLERS),
    multiple=True,
    help="Also run this Kubernetes controller. May be repeated.",
)
def up(directory: Path | None, nodes: int, controllers: tuple[str, ...]) -> None:
    """Start the sandbox, and print the shell lines that point kubectl at it."""
    sandbox = open_sandbox(directory, nodes=nodes, controllers=controllers)
    started = sandbox.start(detach=True)
    stop = "kubectl kruise sandbox down" + (f" --dir {shlex.quote(str(sandbox.directory))}" if directory else "")
    note(f"The sandbox is {'up' if started else 'already up, and was left as it is'}. Stop it with: {stop}")
    click.echo(f"export KUBECONFIG={shlex.quote(str(sandbox.kubeconfig))}")
    click.echo(f'export PATH={shlex.quote(str(sandbox.bin))}:"$PATH"')


@command.command()
@_directory_option
def down(directory: Path | None) -> None:
    """Stop the sandbox and delete its data."""
    sandbox = open_sandbox(directory)
    note("The sandbox is down." if sandbox.stop() else f"There is no sandbox in {sandbox.directory}.")


@command.command("lose-node")
@_directory_option
@click.argument("name")
def lose_node(directory: Path | None, name: str) -> None:
    """Make a node stop answering: its pods go unready and never finish deleting."""
    open_sandbox(directory).set_node_lost(name, True)
    click.echo(f"node/{name} lost")


@command.command("restore-node")
@_directory_option
@click.argument("name")
def restore_node(directory: Path | None, name: str) -> None:
    """Bring a lost node back."""
    open_sandbox(directory).set_node_lost(name, False)
    click.echo(f"node/{name} restored")


def open_sandbox(
    directory: Path | None, *, nodes: int = 3, controllers: Sequence[str] = (), crds: bool = False
) -> "Sandbox":
    """A Sandbox, not yet started, that reports to stderr. Says plainly what this installation lacks."""
    if os.name != "posix":
        raise UserError("the sandbox needs Linux or macOS", remedy="on Windows, run it inside WSL")
    if not all(find_spec(module) for module in ("psutil", "rattler", "trustme")):
        raise UserError("the sandbox's packages are not installed", remedy="install with the [sandbox] extra")
    from kubectl_kruise.sandbox.control_plane import Sandbox

    return Sandbox(directory, nodes=nodes, controllers=controllers, crds=crds, report=note)
