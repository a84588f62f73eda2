"""`kubectl kruise install-crds`."""

from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.output import warn
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.targets import kruise_version_flag
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.manager import NEWEST_VERSION, KruiseVersion, format_version

if TYPE_CHECKING:
    from kubectl_kruise.kube.client import Client

_NOT_THE_CHARTS = (
    "these CRDs are ours, so a plain 'helm install' of Kruise will refuse them. Never delete them to make way: that "
    "deletes every workload and its PVCs. The way that restarts no pod is in docs/crds.md"
)


@click.command(
    "install-crds",
    cls=KruiseCommand,
    examples="""
    # See which CRDs are missing
    kubectl kruise install-crds --dry-run
    # Install CRDs that the chart of Kruise 1.8 can take over later
    kubectl kruise install-crds --kruise-version 1.8
    """,
)
@kruise_version_flag("The version whose chart may take the CRDs over later. Default: the newest.")
@click.option(
    "--migrate",
    is_flag=True,
    help="Rewrite our own DaemonSet CRD and its objects as v1alpha1, if that version needs it. No pod restarts.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@pass_session
def command(session: Session, kruise_version: KruiseVersion | None, migrate: bool, dry_run: bool) -> None:
    """Install the CRDs that the cluster lacks. One that exists is altered only by --migrate, and only if it is ours."""
    from kubectl_kruise.kind_api.crds import FIRST_VERSION_WITH_BETA_DAEMONSET
    from kubectl_kruise.kube.crds import install_crds
    from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS

    if migrate and not kruise_version:
        raise click.UsageError("--migrate needs --kruise-version", click.get_current_context())
    version, suffix = kruise_version or NEWEST_VERSION, " (dry run)" if dry_run else ""
    needs_alpha, has_created = version < FIRST_VERSION_WITH_BETA_DAEMONSET, False
    for name, was_absent in install_crds(session.client, KINDS, version, dry_run=dry_run):
        has_created |= was_absent
        outcome = "created" if was_absent else "exists, left as it is"
        if (
            needs_alpha
            and name == ADVANCED_DAEMONSETS.full_name
            and _fit(session.client, name, version, migrate, dry_run)
        ):
            outcome = "migrated to v1alpha1"
        click.echo(f"crd/{name} {outcome}{suffix}")
    if has_created:
        warn(_NOT_THE_CHARTS)


def _fit(client: "Client", name: str, version: KruiseVersion, migrate: bool, dry_run: bool) -> bool:
    """Whether the DaemonSet's CRD was migrated for a version before 1.9."""
    from kubectl_kruise.kinds.daemonset.crd_downgrade import downgrade_daemonsets, needs_downgrade
    from kubectl_kruise.model.resources import CRDS

    if not needs_downgrade(client.get(CRDS, None, name)):
        return False
    if not migrate:
        warn(f"{name} stores v1beta1, which the chart of Kruise {format_version(version)} refuses; add --migrate")
        return False
    for daemonset in downgrade_daemonsets(client, version, dry_run=dry_run):
        place = f"ads/{daemonset['metadata']['name']} in namespace {daemonset['metadata']['namespace']}"
        click.echo(f"{place} rewritten as v1alpha1{' (dry run)' if dry_run else ''}")
    warn("from now on, manifests of Advanced DaemonSets must say 'apiVersion: apps.kruise.io/v1alpha1'")
    return True
