"""Reads the revisions that a `history` command line names, from the cluster or a dump."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.output import warn
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.sources import Wanted, open_source
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kinds.registry import KINDS

if TYPE_CHECKING:
    from kubectl_kruise.diagnose.history import Timeline
    from kubectl_kruise.source.interface import Source


def read_timelines(
    session: Session, filename: str | None, target: Sequence[str], all_namespaces: bool = False, selector: str = ""
) -> tuple[list["Timeline"], "Source"]:
    from kubectl_kruise.source.history import timelines_of

    has_own = bool(target) and _has_own_history(target[0].partition("/")[0])
    source = open_source(session, filename, Wanted(target, all_namespaces, selector, explains=has_own))
    return timelines_of(source, warn), source


def read_one_timeline(
    session: Session, filename: str | None, operands: Sequence[str], flagged: Sequence[str], *, most: int
) -> tuple["Timeline", float, list[str]]:
    """The one workload that the operands start with, the time, and the words that name revisions."""
    if not operands:
        raise click.UsageError("name a workload", click.get_current_context())
    length = 2 if len(operands) > 1 and _is_kind(operands[0]) else 1
    words = [*operands[length:], *flagged]
    if len(words) > most:
        raise click.UsageError(f"too many revisions: {' '.join(words)}", click.get_current_context())
    timelines, source = read_timelines(session, filename, operands[:length])
    if len({each.workload.name for each in timelines}) != 1:
        raise UserError(f'"{operands[0]}" is not one workload', remedy=f"write {operands[0]}/NAME")
    if len(timelines) > 1:
        namespaces = some_of([each.workload.namespace for each in timelines])
        raise UserError(f"{timelines[0].workload} is in the namespaces {namespaces}", remedy="choose one with -n")
    return timelines[0], source.now(), words


def _has_own_history(spelling: str) -> bool:
    """Whether it names a kind that has revisions, though it is no workload."""
    resource = KINDS.written(spelling)
    return bool(resource and KINDS[resource].history)


def _is_kind(word: str) -> bool:
    return bool(KINDS.written(word, [each.resource for each in KINDS.entries if each.has_planner])) or _has_own_history(
        word
    )
