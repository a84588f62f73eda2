"""`timeline`: what happened to a workload or a pod."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.collector import pause_collector
from kubectl_kruise.cli.options import DURATION, dump_option
from kubectl_kruise.cli.output import echo_document
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session

if TYPE_CHECKING:
    from kubectl_kruise.timeline.trail import Trail


@click.command(
    "timeline",
    cls=KruiseCommand,
    examples="""
        kubectl kruise timeline web
        kubectl kruise timeline asts/db --since 1h
        kubectl kruise timeline pod/web-x7k2p
        kubectl kruise timeline web -f dump.yaml -o json
    """,
)
@click.argument("target", nargs=-1, required=True, metavar="TARGET")
@click.option("--since", type=DURATION, help="Leave out what is older than this. Default: all that is left.")
@click.option("-o", "--output", type=click.Choice(["wide", "json", "yaml"]), help="wide names every pod and PVC.")
@dump_option
@pass_session
def command(
    session: Session, target: Sequence[str], since: float | None, output: str | None, filename: str | None
) -> None:
    """Tell what happened to a workload or a pod, and where its volumes went.

    Edits, rollouts, pods, nodes and deleted PVCs come in order, each marked as recorded or inferred. For a volume
    that survives, the commands that bind it again follow. Nothing is written.

    TARGET is KIND/NAME, KIND NAME or a NAME alone. KIND may be pod, and the object may have been deleted.
    """
    from kubectl_kruise.render.style import Style
    from kubectl_kruise.render.timeline import timeline_json, timeline_text
    from kubectl_kruise.timeline.story import story_of

    pause_collector()
    trail, now = _trail(session, target, filename)
    story = story_of(trail, 0 if since is None else now - since)
    if output in ("json", "yaml"):
        echo_document(timeline_json(story, now), output)
    else:
        print(timeline_text(story, Style.of(sys.stdout), is_wide=output == "wide"))


def _trail(session: Session, words: Sequence[str], filename: str | None) -> "tuple[Trail, float]":
    from kubectl_kruise.kinds.registry import KINDS
    from kubectl_kruise.timeline.target import parse_target

    if filename is not None:
        from kubectl_kruise.source.timeline.from_dump import trail_in_dump

        return trail_in_dump(KINDS, filename, parse_target(words, KINDS, session.flags.namespace))
    from kubectl_kruise.source.reader import Reader
    from kubectl_kruise.source.timeline.from_cluster import read_trail

    target = parse_target(words, KINDS, session.namespace)
    reader = Reader(session.connect(opens_ahead=24), KINDS)
    return read_trail(reader, target), reader.client.now()
