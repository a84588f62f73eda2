"""`dump`: saves what `status` reads, for `-f DUMP`."""

from collections.abc import Sequence

import click

from kubectl_kruise.cli.output import echo_document, note, warn
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.sources import Wanted, open_cluster
from kubectl_kruise.cli.targets import manager_options, target_options
from kubectl_kruise.model.manager import KruiseVersion

_STILL_IN_CLEAR = (
    "Still in clear: names (a revision's name ends in a hash of its template), keys, labels, images, addresses, "
    "numbers, Kubernetes' own settings, and common words in messages. All other text is masked."
)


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
@click.option("--show-env", is_flag=True, help="Mask nothing: write env values and all other text as they are.")
@manager_options
@pass_session
def command(
    session: Session,
    target: Sequence[str],
    all_namespaces: bool,
    selector: str,
    output: str,
    show_env: bool,
    kruise_version: KruiseVersion | None,
    feature_gates: dict[str, bool],
) -> None:
    """Print workloads, and all that explains their state, as a List that -f reads with no cluster.

    Text that no finding reads, such as env values, arguments and annotations, is masked. Secrets and ConfigMaps
    are never read.
    """
    from kubectl_kruise.source.to_dump import take_dump

    wanted = Wanted(target, all_namespaces, selector, kruise_version, feature_gates, explains=True)
    source = open_cluster(session, wanted, is_tolerant=True)
    dump = take_dump(source.look, source.selection, source.manager, show_env=show_env)
    echo_document(dump.document, output)
    if not dump.has_workloads:
        note(f"No workloads found in {source.selection.where}.")
    if show_env:
        warn("nothing in this dump is masked; read it before you send it")
    elif dump.document["items"]:
        note(_STILL_IN_CLEAR)
    for name, reason in dump.header.unknown.items():
        warn(f"the dump lacks {name}: {reason}")
