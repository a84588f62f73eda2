"""`preflight uninstall`."""

import click

from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.preflight.gate import conclude, gate_options, whole_cluster
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.model.upstream import KRUISE_MANAGER, KRUISE_ROLLOUT

_CHARTS = {"kruise": KRUISE_MANAGER, "kruise-rollout": KRUISE_ROLLOUT}


@click.command(
    "uninstall",
    cls=KruiseCommand,
    examples="""
        kubectl kruise preflight uninstall
        kubectl kruise preflight uninstall --chart kruise-rollout
        kubectl kruise preflight uninstall -f everything.yaml -o json
    """,
)
@click.option("--chart", type=click.Choice(list(_CHARTS)), help="Only the CRDs of this Helm chart. Default: both.")
@gate_options
@pass_session
def uninstall(
    session: Session, chart: str | None, filename: str | None, output: str | None, allow_unknown: bool
) -> None:
    """Show what would be deleted with OpenKruise's CRDs, what would stop, and the safe order."""
    from kubectl_kruise.source.preflight.uninstall import check_uninstall

    controllers = [_CHARTS[chart]] if chart else list(_CHARTS.values())
    result = check_uninstall(whole_cluster(session, filename), controllers, f"uninstall {chart or ''}".strip())
    conclude(result, output, allow_unknown=allow_unknown)
