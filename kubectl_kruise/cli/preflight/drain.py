"""`preflight drain`."""

import click

from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.preflight.gate import conclude, gate_options, whole_cluster
from kubectl_kruise.cli.session import Session, pass_session


@click.command(
    "drain",
    cls=KruiseCommand,
    examples="""
        kubectl kruise preflight drain node-1
        kubectl kruise preflight drain node-1 node-2 -o json
        kubectl kruise preflight drain node-1 -f everything.yaml
    """,
)
@click.argument("nodes", nargs=-1, required=True, metavar="NODE...")
@gate_options
@pass_session
def drain(
    session: Session, nodes: tuple[str, ...], filename: str | None, output: str | None, allow_unknown: bool
) -> None:
    """Show what 'kubectl drain' would do: which budgets refuse, which PVCs go, and which pods and Services stay down.

    Several nodes count as drained together.
    """
    names = list(dict.fromkeys(name.removeprefix("node/").removeprefix("nodes/") for name in nodes))
    if not all(names):
        # An unset variable in a pipeline must not stand for the pods that have no node.
        raise click.UsageError("a node's name cannot be empty")
    from kubectl_kruise.source.preflight.drain import check_drain

    conclude(check_drain(whole_cluster(session, filename), names), output, allow_unknown=allow_unknown)
