"""`rollout status`."""

import sys
import time
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import file_options, selector_option, shared
from kubectl_kruise.cli.everyday.runner import Run, has_template, is_workload
from kubectl_kruise.cli.everyday.targets import resolve
from kubectl_kruise.cli.options import DURATION
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.view import KruiseRollout, releasing_rollout
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json

if TYPE_CHECKING:
    from kubectl_kruise.diagnose.report import Report
    from kubectl_kruise.kind_api.kind import Kind


@click.command(
    "status",
    cls=Everyday,
    examples="""
        kubectl kruise rollout status cloneset/web --timeout 5m
        kubectl kruise rollout status asts/db --watch=false --detail
        kubectl kruise rollout status rollout/web
    """,
)
@click.argument("targets", nargs=-1, metavar="TARGET...")
@click.option("-w", "--watch", is_flag=True, default=True, help="With =false, print one line and exit 0.")
@click.option("--timeout", type=DURATION, default="0", help="Give up after this long, say why, and exit 1.")
@click.option("-d", "--detail", is_flag=True, help="Name the updated pods.")
@shared("--revision", type=click.IntRange(min=0), metavar="N", help="The revision to wait for; only for a Deployment.")
@file_options
@selector_option
def command(line: CommandLine, targets: Sequence[str], watch: bool, timeout: float, detail: bool) -> None:
    """Wait until the spec is observed and the expected pods are updated and available.

    Under a Rollout, wait until its release is over or has come to a pause.
    """
    deadline = time.monotonic() + (timeout or float("inf"))
    with Run(line) as run:
        # kubectl would wait for ever at a Deployment's pause, and call a held StatefulSet complete.
        found = run.with_natives(resolve(line, targets), _is_under_a_rollout)
        run.settle(found, targets)
        for item in run.each(found, _can_follow, "viewing the status"):
            with run.attempt(item):
                _follow(run, item, watch=watch, detail=detail, deadline=deadline, timeout=timeout)
        remaining = [f"--timeout={max(deadline - time.monotonic(), 1):.3f}s"] if timeout else []
        run.leave_to_kubectl(found, remaining, without=["--detail", "--timeout"])


def _is_under_a_rollout(native: Json) -> bool:
    return bool(releasing_rollout(Object(native)))


def _can_follow(kind: "Kind") -> bool:
    return is_workload(kind) or kind.view is KruiseRollout or (has_template(kind) and not kind.controller)


def _follow(run: Run, item: Json, *, watch: bool, detail: bool, deadline: float, timeout: float) -> None:
    from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER
    from kubectl_kruise.kind_api.selection import Selection
    from kubectl_kruise.kinds.rollout.follow import line_of, release_in
    from kubectl_kruise.render.everyday.progress import held_back
    from kubectl_kruise.source.context import manager_of
    from kubectl_kruise.source.watching import reports

    kinds = (type(KINDS.wrapped(item)),)
    reader, metadata = run.reader, item["metadata"]
    selection = Selection(kinds, metadata["namespace"], metadata["name"])
    # Whatever has stood still for half of the time allowed is worth explaining when that time is up.
    stuck_after = min(timeout / 2 or DEFAULT_STUCK_AFTER, DEFAULT_STUCK_AFTER)
    shown, followed = "", ""
    with closing(reports(reader, selection, manager_of(reader, None, {}, tolerant=True), stuck_after)) as stream:
        for report in stream:
            subject = next((each for each in report.objects if each.workload.uid == metadata["uid"]), None)
            if subject is None:
                raise UserError("object has been deleted")
            followed = release_in(subject, followed)
            progress = line_of(subject, detail=detail)
            if progress.text != shown:
                click.echo(shown := progress.text)
            if progress.is_done and (remark := held_back(subject)):
                click.echo(remark, err=True)
            if progress.is_done or not watch:
                return
            if time.monotonic() >= deadline:
                _explain(report)
                raise UserError("timed out waiting for the condition")


def _explain(report: "Report") -> None:
    from kubectl_kruise.render.everyday.progress import explanation
    from kubectl_kruise.render.style import Style

    click.echo(explanation(report, Style.of(sys.stderr)), err=True)
