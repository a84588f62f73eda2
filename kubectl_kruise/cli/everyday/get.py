"""`get`."""

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine, Lenient
from kubectl_kruise.cli.everyday.runner import Run
from kubectl_kruise.cli.everyday.targets import Target, resolve
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.resources import Json
from kubectl_kruise.render.everyday.tables import table


@click.command(
    "get",
    cls=Lenient,
    examples="""
        kubectl kruise get all
        kubectl kruise get cloneset web
        kubectl kruise get all -A -o name
    """,
)
@click.argument("targets", nargs=-1, metavar="all | TARGET...")
def command(line: CommandLine) -> None:
    """List Kruise objects. With any of kubectl's flags for `get`, or another kind, kubectl answers."""
    with Run(line) as run:
        if line.operands[:1] == ["all"]:
            return _get_all(run)
        if (
            line.unknown
            or not line.operands
            or not ("/" in line.operands[0] or KINDS.written(line.operands[0], KINDS.custom))
        ):
            line.hand_over()
        targets = resolve(line, line.operands)
        resources = {each.resource for each in targets.own}
        if targets.other_words or len(resources) > 1 or not (columns := KINDS[resources.pop()].columns):
            line.hand_over()
        if items := list(run.each(targets, lambda kind: kind.columns, "listing")):
            click.echo(table(columns, items, line.session.client.now()))
        return None


def _get_all(run: Run) -> None:
    from kubectl_kruise.kube.background import start

    line, installed = run.line, []
    located = {each: start(run.reader.locate, each) for each in KINDS.custom if KINDS[each].columns}
    for resource, served in located.items():
        with run.attempt():
            installed += [resource] if served.result() else []
    if not installed and run.status:
        return
    if not installed:
        raise UserError("the cluster has none of OpenKruise's CRDs", remedy="check --context")
    if line.unknown or len(line.operands) > 1:
        words = list(line.typed)
        words[words.index("all")] = ",".join(resource.full_name for resource in installed)
        kubectl.become(["get", *words])
    for resource, listed in {each: start(Target(each).read, run.reader, line) for each in installed}.items():
        items: list[Json] = []
        with run.attempt():
            items = listed.result()
        if items:
            click.echo(f"\n{resource.full_name}:\n{table(KINDS[resource].columns, items, line.session.client.now())}")
