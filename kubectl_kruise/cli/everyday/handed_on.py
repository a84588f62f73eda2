"""kubectl's own commands, which the official plugin also answers to."""

from contextlib import suppress

import click

from kubectl_kruise.cli.everyday.line import CommandLine, Lenient, kubectls_own
from kubectl_kruise.cli.everyday.options import hidden, shared
from kubectl_kruise.cli.flags import flags_of

# Of apply, patch and replace. Other flags take no value, or take it only after `=`.
_WRITING_VALUES = (
    *("-f --filename", "-k --kustomize", "-l --selector", "-o --output", "-p --patch", "--patch-file", "--type"),
    *("--applyset", "--field-manager", "--grace-period", "--prune-allowlist", "--raw", "--subresource"),
    *("--template", "--timeout"),
)
_WRITING_SWITCHES = (
    "-R --recursive",
    "-h --help",
    "--cascade",
    "--force",
    "--local",
    "--prune",
    "--server-side",
    "--validate",
)


def _warn_of_loss(ctx: click.Context, args: list[str]) -> None:
    from kubectl_kruise.cli.everyday.handed_on_warnings import warn_before

    values = (click.Option(names.split()) for names in _WRITING_VALUES)
    switches = (click.Option(names.split(), is_flag=True) for names in _WRITING_SWITCHES)
    # Whatever is wrong with the line, kubectl will say so.
    with suppress(click.UsageError):
        line = CommandLine.read(ctx, args, flags_of([*values, *switches]))
        if not line.is_on("--help"):
            warn_before(line)


apply = kubectls_own("apply", "Apply a manifest.", "apply -f web.yaml", _warn_of_loss)
patch = kubectls_own(
    "patch", "Patch an object.", "patch cloneset/web --type merge --patch-file change.yaml", _warn_of_loss
)
replace = kubectls_own("replace", "Replace an object.", "replace -f web.yaml", _warn_of_loss)
diff = kubectls_own("diff", "Compare a manifest with the cluster.", "diff -f web.yaml")
wait = kubectls_own("wait", "Wait for a condition.", "wait --for=delete cloneset/web")
kustomize = kubectls_own("kustomize", "Build a kustomization.", "kustomize overlays/prod")
config = kubectls_own("config", "Read or change the kubeconfig.", "config current-context")
plugin = kubectls_own("plugin", "List kubectl's plugins.", "plugin list")
version = kubectls_own("version", "Print the versions of kubectl and the server.", "version")
api_resources = kubectls_own("api-resources", "List the server's resource types.", "api-resources")
api_versions = kubectls_own("api-versions", "List the server's API versions.", "api-versions")
options = kubectls_own("options", "List kubectl's global flags.", "options")

_OTHER_SCALE_FLAGS = ("--current-replicas", "--resource-version", "--timeout", "--template")


@click.command("scale", cls=Lenient, examples="kubectl kruise scale cloneset/web --replicas 5")
@click.argument("targets", nargs=-1, metavar="TARGET...")
@shared("--replicas", metavar="N", help="The new number of replicas.")
@shared("-l", "--selector", help="Only objects with these labels.")
@shared("--all", is_flag=True, help="Every object of the type in the namespace.")
@shared("-f", "--filename", multiple=True, metavar="FILE", help="Name the objects by a file or folder.")
@shared("-o", "--output", hidden=True)
@shared("-k", "--kustomize", hidden=True)
@shared("-R", "--recursive", is_flag=True, hidden=True)
@hidden(*_OTHER_SCALE_FLAGS)
def scale(line: CommandLine) -> None:
    """Run `kubectl scale`, with all of its flags, after a warning if PVCs would be deleted."""
    from kubectl_kruise.cli.everyday.handed_on_warnings import warn_before

    warn_before(line)
    line.hand_over()
