"""`migrate`."""

import click

from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import dry_run_option, output_options
from kubectl_kruise.cli.everyday.runner import Run
from kubectl_kruise.cli.output import note
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits.scaling import replicas_of
from kubectl_kruise.kinds.cloneset.edits import Migration, cloneset_from
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.resources import CLONESETS, DEPLOYMENTS, Json


@click.command(
    "migrate",
    cls=Everyday,
    examples="""
        kubectl kruise migrate CloneSet --from Deployment --src-name web --create
        kubectl kruise migrate CloneSet --from Deployment --src-name web --max-surge 2 --timeout-seconds 600
    """,
)
@click.argument("kind", metavar="CloneSet")
@click.option("--from", "source_kind", required=True, metavar="Deployment", help="The kind to migrate from.")
@click.option("--src-name", required=True, metavar="NAME", help="The Deployment.")
@click.option("--dst-name", metavar="NAME", help="The CloneSet. Default: the Deployment's name.")
@click.option("--create", is_flag=True, help="Only create the CloneSet, with no replicas.")
@click.option("--copy", is_flag=True, help="With --create, give it as many replicas as the Deployment.")
@click.option("--replicas", type=click.IntRange(min=-1), default=-1, metavar="N", help="How many to move; -1 is all.")
@click.option("--max-surge", type=click.IntRange(min=1), default=1, metavar="N", help="How many to move at a time.")
@click.option("--timeout-seconds", type=click.IntRange(-1, 2**31), default=-1, metavar="N", help="-1 is no limit.")
@output_options
@dry_run_option
def command(
    line: CommandLine,
    kind: str,
    source_kind: str,
    src_name: str,
    dst_name: str | None,
    create: bool,
    copy: bool,
    replicas: int,
    max_surge: int,
    timeout_seconds: int,
) -> None:
    """Create a CloneSet from a Deployment, or move the Deployment's replicas over to one.

    The Deployment shrinks only while every pod of the CloneSet is available.
    """
    from kubectl_kruise.everyday.migrate import Mover

    if not (KINDS.written(kind, [CLONESETS]) and KINDS.written(source_kind, [DEPLOYMENTS])):
        raise UserError("only a Deployment can be migrated, to a CloneSet", remedy="write CloneSet --from Deployment")
    dst_name = dst_name or src_name
    route = f"from Deployment/{src_name} to CloneSet/{dst_name}"
    with Run(line) as run:
        source, dry_run = run.get(KINDS[DEPLOYMENTS].view, src_name), run.printer.dry_run
        if create:
            result = _create(run, source, dst_name, copy=copy)
            note(f"Would create {route}" if dry_run else f"Successfully created {route}")
        else:
            total = replicas_of(source) if replicas < 0 else replicas
            if total > replicas_of(source):
                raise UserError(
                    f"Deployment/{src_name} has only {replicas_of(source)} replicas", remedy="ask for fewer"
                )
            mover = Mover(run.change, source, run.get(KINDS[CLONESETS].view, dst_name), Migration(total, max_surge))
            seconds = timeout_seconds if timeout_seconds > 0 else float("inf")
            result = mover.preview() if dry_run else mover.move(run.reader, seconds, note)
            note(f"{'Would migrate' if dry_run else 'Successfully migrated'} {total} replicas {route}")
        if run.printer.form:
            run.printer.show(result, "")


def _create(run: Run, source: Json, name: str, *, copy: bool) -> Json:
    resource, dry_run = run.reader.resource(KINDS[CLONESETS].view), run.printer.dry_run
    cloneset = cloneset_from(source, resource, name, copy_replicas=copy)
    run.printer.preview(cloneset)
    if dry_run == "client":
        return cloneset
    session = run.line.session
    return session.client.create(resource, session.namespace, cloneset, dry_run=bool(dry_run))
