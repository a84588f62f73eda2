"""kubectl's own commands, which the official plugin also answers to."""

from contextlib import suppress

import click

from kubectl_kruise.cli.everyday.line import Lenient, Line, kubectls_own
from kubectl_kruise.cli.everyday.options import hidden, shared
from kubectl_kruise.model.errors import UserError

apply = kubectls_own("apply", "Apply a manifest.", "apply -f web.yaml")
patch = kubectls_own("patch", "Patch an object.", "patch cloneset/web --type merge --patch-file change.yaml")
replace = kubectls_own("replace", "Replace an object.", "replace -f web.yaml")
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
def scale(line: Line) -> None:
    """Run `kubectl scale`, with all of its flags, after a warning if claims would be deleted."""
    # Whatever is wrong with the line, kubectl will say so.
    with suppress(UserError, ValueError):
        _warn_of_lost_claims(line, int(line.value("--replicas")))
    line.hand_over()


def _warn_of_lost_claims(line: Line, replicas: int) -> None:
    from pathlib import Path

    from kubectl_kruise.cli.everyday.objects import Objects
    from kubectl_kruise.cli.everyday.targets import resolve
    from kubectl_kruise.model.edits.kinds import WORKLOADS
    from kubectl_kruise.model.edits.scaling import replicas_of, with_replicas

    # A pipe can be read only once, and kubectl needs it.
    if not all(Path(path).is_file() or Path(path).is_dir() for path in line.values("--filename")):
        return
    objects = Objects(line.session)
    for target in resolve(line, line.operands, WORKLOADS, bare_type=False).own:
        for live in objects.matching(target, line.value("--selector")):
            if 0 <= replicas < replicas_of(live):
                objects.safeguarded(live, with_replicas(live, replicas))
