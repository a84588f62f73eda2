"""`preflight upgrade`."""

from collections.abc import Sequence

import click

from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.preflight.gate import conclude, gate_options, whole_cluster
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.common.manager_flags import parse_gates, parse_version, version_in
from kubectl_kruise.model.manager import KruiseVersion


def _release(ctx: click.Context, param: click.Parameter, text: str) -> str:
    if version_in(text) is None:
        raise click.BadParameter(f"{text!r} is not a release; write it like 1.9.0")
    return text


def _present_version(ctx: click.Context, param: click.Parameter, text: str | None) -> KruiseVersion | None:
    try:
        return None if text is None else parse_version(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _gates(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> dict[str, bool] | None:
    try:
        return parse_gates(texts) if texts else None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command(
    "upgrade",
    cls=KruiseCommand,
    examples="""
        kubectl kruise preflight upgrade --to 1.9.0
        kubectl kruise preflight upgrade --to 1.8.3 --feature-gates ImagePullJobGate=true,StatefulSetStartOrdinal=true
        kubectl kruise preflight upgrade --to 1.9.0 -f everything.yaml -o json
    """,
)
@click.option("--to", "release", required=True, metavar="RELEASE", callback=_release, help="The release to install.")
@click.option(
    "--feature-gates",
    multiple=True,
    metavar="A=true,...",
    callback=_gates,
    help="All the feature gates that the new manager gets. Default: those of today's Deployment.",
)
@click.option(
    "--from",
    "present_version",
    metavar="1.N",
    callback=_present_version,
    help="The version that runs today. Default: what its Deployment or the CRDs tell.",
)
@gate_options
@pass_session
def upgrade(
    session: Session,
    release: str,
    feature_gates: dict[str, bool] | None,
    present_version: KruiseVersion | None,
    filename: str | None,
    output: str | None,
    allow_unknown: bool,
) -> None:
    """Show what another release of OpenKruise would restart, delete or refuse, at once or at the next edit.

    It covers downgrades, a change of feature gates, and the way from install-crds to the official chart.
    """
    from kubectl_kruise.source.preflight.upgrade import check_upgrade

    source = whole_cluster(session, filename, present_version)
    conclude(check_upgrade(source, release, feature_gates), output, allow_unknown=allow_unknown)
