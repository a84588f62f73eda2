"""`dump`: saves what `status` reads, for `-f DUMP`."""

from collections.abc import Sequence

import click

from kubectl_kruise.cli.dump.opening import stored_views
from kubectl_kruise.cli.output import echo_document, note, warn
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.targets import manager_options, selection_of, target_options
from kubectl_kruise.model.manager import Release


@click.command(
    "dump",
    cls=KruiseCommand,
    examples="""
        kubectl kruise dump web > web.yaml
        kubectl kruise status -f web.yaml
        kubectl kruise dump -A -o json > everything.json
    """,
)
@target_options
@click.option("-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", help="Default: yaml.")
@click.option("--show-env", is_flag=True, help="Write env values as they are, not masked.")
@manager_options
@pass_session
def command(
    session: Session,
    target: Sequence[str],
    all_namespaces: bool,
    selector: str,
    output: str,
    show_env: bool,
    kruise_version: Release | None,
    feature_gates: dict[str, bool],
) -> None:
    """Print workloads, and all that explains their state, as a List that -f reads with no cluster.

    Env values and their copies are masked. Secrets and ConfigMaps are never read.
    """
    from kubectl_kruise.kube.reading import Reader
    from kubectl_kruise.model.dump.header import Header
    from kubectl_kruise.model.dump.masked_objects import masked
    from kubectl_kruise.model.dump.scope import in_scope
    from kubectl_kruise.survey.context import context_of, manager_of
    from kubectl_kruise.survey.report import gather

    reader = Reader(session.client)
    selection = selection_of(session, target, all_namespaces, selector)
    manager = manager_of(reader, kruise_version, feature_gates)
    snapshot, workloads = gather(reader, selection, manager, complete=True)
    context = context_of(reader, manager)
    header = Header(
        context.now,
        manager,
        context.server_version,
        is_masked=not show_env,
        read=tuple({view.resource.full_name for view in stored_views() if view not in snapshot.unknown}),
        unknown={view.resource.full_name: reason for view, reason in snapshot.unknown.items()},
        unconverted_versions={view.resource.full_name: each for view, each in context.unconverted_versions.items()},
    )
    objects = in_scope(snapshot, workloads)
    bodies = [each.raw for each in objects] if show_env else masked(objects, manager.release)
    # The server leaves the type out of the items of a list.
    types = ({"apiVersion": each.served.api_version, "kind": each.resource.kind} for each in objects)
    echo_document(header.around([typed | body for typed, body in zip(types, bodies, strict=True)]), output)
    if not workloads:
        note(f"No workloads found in {selection.where}.")
    for name, reason in header.unknown.items():
        warn(f"the dump lacks {name}: {reason}")
