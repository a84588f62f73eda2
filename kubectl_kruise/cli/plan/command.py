"""`kubectl kruise plan`."""

from typing import Any

import click

from kubectl_kruise.cli.collector import pause_collector
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.targets import manager_options

_LONGEST_FIELD_MANAGER = 128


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
    help="A file or folder of manifests; - is standard input. Kinds that are not Kruise's are ignored.",
)
@click.option("--state", type=click.Path(), metavar="DUMP", help="Read this dump instead of the cluster.")
@click.option(
    "--helm-release",
    metavar="NAME",
    help="The manifests are this whole Helm release: forecast the deletion of what it no longer holds.",
)
@click.option(
    "--applied-by",
    type=click.Choice(["auto", "kubectl", "server-side", "helm"]),
    default="auto",
    help="How the manifests will be applied. Default: as each live workload was last time.",
)
@click.option("--field-manager", metavar="NAME", help="The field manager of a server-side apply, or of Helm.")
@click.option(
    "--helm-manifest",
    type=click.Path(),
    metavar="FILE",
    help="The output of 'helm get manifest', for fields that both Helm and others have set.",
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
    if [*flags["filenames"], flags["state"], flags["helm_manifest"]].count("-") > 1:
        raise click.UsageError("only one of -f, --state and --helm-manifest can be standard input")
    if flags["field_manager"] is not None and not 0 < len(flags["field_manager"]) <= _LONGEST_FIELD_MANAGER:
        raise click.UsageError(f"--field-manager needs a name of at most {_LONGEST_FIELD_MANAGER} characters")
    if flags["helm_release"] == "":
        # An unset variable in a pipeline must not turn the check off.
        raise click.UsageError("--helm-release needs the release's name")
    from kubectl_kruise.cli.plan.run import PlanOptions, run_plan

    pause_collector()
    click.get_current_context().exit(run_plan(session, PlanOptions(**flags)))
