"""`scaledown`."""

from collections.abc import Sequence

import click

from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import edit_options
from kubectl_kruise.cli.everyday.runner import Run, is_workload
from kubectl_kruise.cli.everyday.targets import resolve
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import printable
from kubectl_kruise.kinds.cloneset.edits import without_pods
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.resources import CLONESETS, Json

_ONLY_CLONESETS = "currently only supported CloneSet selective pods deletion"


@click.command("scaledown", cls=Everyday, examples="kubectl kruise scaledown cloneset/web --pods web-7xk2p,web-q9d4m")
@click.argument("targets", nargs=-1, metavar="TARGET...")
@click.option("--pods", multiple=True, metavar="A,B", help="The pods to remove.")
@edit_options
def command(line: CommandLine, targets: Sequence[str], pods: Sequence[str]) -> None:
    """Remove these pods from a CloneSet, with their PVCs, and lower its replicas to match.

    With several CloneSets, each loses those of the pods that are its own. If a pod is unknown, nothing is written.
    """
    names = list(dict.fromkeys(name for value in pods for name in value.split(",") if name))
    if not names:
        raise UserError("must specify one pod name", remedy="add --pods")
    with Run(line) as run:
        found = resolve(line, targets)
        if found.other_words or found.other_manifests or any(each.resource != CLONESETS for each in found.own):
            raise UserError(_ONLY_CLONESETS)
        owners = [(item, _staying(run, item)) for item in run.each(found, is_workload, "scaling down")]
        if run.status:
            return
        if unknown := [name for name in names if not any(name in staying for _, staying in owners)]:
            problem = f'pod "{unknown[0]}" does not belong to the target, or is already being removed'
            raise UserError(problem, remedy="see its pods with 'kubectl kruise status'")
        for item, staying in owners:
            if own := [name for name in names if name in staying]:
                with run.attempt(item):
                    _remove(run, item, own)


def _staying(run: Run, cloneset: Json) -> set[str]:
    from kubectl_kruise.source.members import controlled_by

    pods = controlled_by(run.reader, cloneset, Pod)
    return {pod.name for pod in pods if pod.is_active and SPECIFIED_DELETE_LABEL not in pod.labels}


def _remove(run: Run, cloneset: Json, names: list[str]) -> None:
    changed = run.change(cloneset, lambda live: without_pods(live, names, _staying(run, live)))
    if not run.printer.dry_run:
        # As a comment it suits YAML and the plain form, and would break any other.
        note = f"# {changed['metadata']['name']} delete pods [{' '.join(names)}] successfully"
        click.echo(printable(note), err=run.printer.form not in ("", "yaml"))
    run.printer.show(changed, "selective pod deletion")
