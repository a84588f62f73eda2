"""`kubectl kruise plan`."""

from typing import Any

import click

from kubectl_kruise.cli.collector import pause_collector
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.targets import manager_options


@click.command(
    "plan",
    cls=KruiseCommand,
    examples="""
    # See what a manifest would do before applying it
    kubectl kruise plan -f web.yaml

    # Stop a pipeline whose change would delete a volume
    helm template shop ./chart | kubectl kruise plan -f - --fail-on data-loss

    # Forecast from a dump, with no cluster
    kubectl kruise plan -f web.yaml --state dump.yaml
    """,
)
@click.option(
    "-f",
    "--filename",
    "filenames",
    metavar="MANIFEST",
    required=True,
    multiple=True,
    help="A file or folder of manifests; - is standard input. Other kinds in it are passed over.",
)
@click.option("--state", type=click.Path(), metavar="DUMP", help="Read this dump instead of the cluster.")
@click.option(
    "--fail-on",
    type=click.Choice(["data-loss", "recreate"]),
    multiple=True,
    help="Exit 2 if a claim would be deleted, or a pod recreated. May be repeated.",
)
@click.option("-o", "--output", type=click.Choice(["json", "yaml"]), help="Print the forecast as data.")
@manager_options
@pass_session
def command(session: Session, /, **flags: Any) -> None:
    """Forecast the whole rollout that 'kubectl apply' of a manifest would cause. Nothing is written."""
    if [*flags["filenames"], flags["state"]].count("-") > 1:
        raise click.UsageError("only one of -f and --state can be standard input")
    from kubectl_kruise.cli.plan.run import Options, run_plan

    pause_collector()
    click.get_current_context().exit(run_plan(session, Options(**flags)))
