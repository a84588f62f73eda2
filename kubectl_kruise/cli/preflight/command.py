"""The `preflight` group."""

import click

from kubectl_kruise.cli.parsing import KruiseGroup
from kubectl_kruise.cli.preflight.drain import drain
from kubectl_kruise.cli.preflight.uninstall import uninstall
from kubectl_kruise.cli.preflight.upgrade import upgrade


@click.group(
    "preflight",
    cls=KruiseGroup,
    commands=[drain, upgrade, uninstall],
    examples="""
        kubectl kruise preflight drain node-1
        kubectl kruise preflight upgrade --to 1.9.0
        kubectl kruise preflight uninstall
    """,
)
def command() -> None:
    """Check what an operation on the cluster would do, before you run it. Nothing is written.

    Each check looks at every namespace. It exits 2 if a finding is an error, or if one cannot be ruled out.
    """
