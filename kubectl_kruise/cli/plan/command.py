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
    helm template shop ./chart | kubectl kruise plan -f - --helm-release shop --fail-on data-loss

    # Write the forecast as a comment for a pull request
    kubectl kruise plan -f manifests/ -o markdown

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
    help="A file or folder of manifests; - is standard input. Kinds that are not Kruise's are passed over.",
)
@click.option("--state", type=click.Path(), metavar="DUMP", help="Read this dump instead of the cluster.")
@click.option(
    "--helm-release",
    metavar="NAME",
    help="The manifests are this whole Helm release: forecast the deletion of what it no longer holds.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["data-loss", "recreate"]),
    multiple=True,
    help="Exit 2 if a PVC would be deleted, or a pod recreated, or if that cannot be ruled out. May be repeated.",
)
@click.option("--allow-unknown", is_flag=True, help="With --fail-on, let a harm pass that only cannot be ruled out.")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["json", "yaml", "markdown"]),
    help="Print the forecast as data, or as a comment for a pull request.",
)
@manager_options
@pass_session
def command(session: Session, /, **flags: Any) -> None:
    """Forecast the whole rollout that applying a manifest would cause. Nothing is written."""
    if [*flags["filenames"], flags["state"]].count("-") > 1:
        raise click.UsageError("only one of -f and --state can be standard input")
    if flags["helm_release"] == "":
        # An unset variable in a pipeline must not turn the check off.
        raise click.UsageError("--helm-release needs the release's name")
    from kubectl_kruise.cli.plan.run import Options, run_plan

    pause_collector()
    click.get_current_context().exit(run_plan(session, Options(**flags)))
