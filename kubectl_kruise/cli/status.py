"""`status`: how workloads are doing, and why one is stuck."""

import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.collector import pause_collector
from kubectl_kruise.cli.options import DURATION, dump_option
from kubectl_kruise.cli.output import echo_document, note, warn
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.sources import Wanted, open_cluster, open_source
from kubectl_kruise.cli.targets import manager_options, target_options
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.unknown import NotInFile, WhyUnknown

if TYPE_CHECKING:
    from kubectl_kruise.diagnose.report import Report
    from kubectl_kruise.source.interface import Source

_FOUND_AN_ERROR = 2


@click.command(
    "status",
    cls=KruiseCommand,
    examples="""
        kubectl kruise status
        kubectl kruise status web -w
        kubectl kruise status -A --problems
        kubectl kruise status -A --check --strict
        kubectl kruise status -f dump.yaml -o json
    """,
)
@target_options
@click.option("-o", "--output", type=click.Choice(["wide", "json", "yaml"]), help="wide lists every pod and revision.")
@click.option("-w", "--watch", is_flag=True, help="Follow changes until interrupted.")
@dump_option
@click.option("--check", is_flag=True, help="Exit 2 if a finding is an error. Holds and risks pass.")
@click.option("--strict", is_flag=True, help="With --check, exit 2 on Degraded and Unknown too.")
@click.option("--problems", is_flag=True, help="Leave out what is well, on its way or held on purpose.")
@click.option(
    "--stuck-after", type=DURATION, default="5m", show_default=True, help="A shorter wait counts as progress."
)
@manager_options
@pass_session
def command(
    session: Session,
    target: tuple[str, ...],
    all_namespaces: bool,
    selector: str,
    output: str | None,
    watch: bool,
    filename: str | None,
    check: bool,
    strict: bool,
    problems: bool,
    stuck_after: float,
    kruise_version: KruiseVersion | None,
    feature_gates: dict[str, bool],
) -> None:
    """Show how workloads are doing, and why one is stuck.

    The verdict comes first, then each finding with its ways out, then revisions, pods and PVCs. Nothing is written.

    TARGET is KIND/NAME, KIND NAME, a KIND alone for all of its objects, or a NAME alone, which is looked for among
    CloneSets first. With none, every workload in the namespace is shown.
    """
    if watch and (check or filename is not None):
        raise click.UsageError(f"--watch cannot be used with {'--check' if check else '-f'}")
    if strict and not check:
        raise click.UsageError("--strict needs --check")
    wanted = Wanted(target, all_namespaces, selector, kruise_version, feature_gates, explains=True)
    if watch:
        from kubectl_kruise.source.watching import reports

        cluster = open_cluster(session, wanted, is_tolerant=True)
        if doubt := cluster.version_doubt():
            warn(doubt)
        with closing(reports(cluster.reader, cluster.selection, cluster.manager, stuck_after)) as stream:
            return _follow(stream, output, only_problems=problems)
    pause_collector()
    source = open_source(session, filename, wanted, is_tolerant=True)
    report, selection = source.report(stuck_after), source.selection
    if doubt := source.version_doubt():
        warn(doubt)
    selected = {kind.resource.full_name for kind in selection.kinds}
    unread = {name: why for name, why in report.unknown.items() if name in selected and not isinstance(why, NotInFile)}
    if not report.objects:
        note(f"No workloads found in {selection.where}{', of the kinds that could be read' if unread else ''}.")
        if selection.is_overview and (natives := _native_workloads(source)):
            note(f"Kubernetes' own workloads are explained when named: {some_of(natives)}.")
    _show(report, output, only_problems=problems)
    return _check(report, unread, is_strict=strict) if check else None


def _native_workloads(source: "Source") -> list[str]:
    from kubectl_kruise.source.interface import Unread

    found = []
    for kind in source.kinds.explained:
        with suppress(UserError, Unread):
            items = () if kind.controller else source.every(kind.view, source.selection.namespace)
            found += [f"{item} -n {item.namespace}" for item in items]
    return found


def _check(report: "Report", unread: Mapping[str, WhyUnknown], *, is_strict: bool) -> None:
    if report.has_errors or (is_strict and (report.has_doubtful_verdicts or unread)):
        raise click.exceptions.Exit(_FOUND_AN_ERROR)
    if malformed := [repr(each.workload) for each in report.objects if each.is_selected and not each.is_complete]:
        raise UserError(
            f"the check is incomplete: {', '.join(malformed)} could not be examined", remedy="fix the field"
        )
    # A kind that the user may not see is not theirs to check.
    if failed := [name for name, why in unread.items() if not why.is_forbidden]:
        raise UserError(f"the check is incomplete: {' and '.join(failed)} could not be read", remedy="try again")


def _show(report: "Report", output: str | None, *, only_problems: bool) -> None:
    from kubectl_kruise.render.status.text import status_text
    from kubectl_kruise.render.style import Style

    style = Style.of(sys.stdout)
    # The command and the next prompt take a line each.
    height = shutil.get_terminal_size().lines - 2 if style.width else 0
    if output in ("json", "yaml"):
        from kubectl_kruise.render.status.document import status_json

        echo_document(status_json(report.of_problems() if only_problems else report), output)
    elif text := status_text(report, style, is_wide=output == "wide", only_problems=only_problems, height=height):
        # Not click.echo, which would write UTF-8 to a stream that asked for ASCII.
        print(text)


def _follow(reports: Iterable["Report"], output: str | None, *, only_problems: bool) -> None:
    from kubectl_kruise.render.screen import Screen
    from kubectl_kruise.render.status.changes import Changes
    from kubectl_kruise.render.status.live import frame
    from kubectl_kruise.render.style import Style

    is_data, changes = output in ("json", "yaml"), Changes()
    with closing(Screen(sys.stdout)) as screen:
        for report in reports:
            style = Style.of(sys.stdout)
            if style.may_redraw and not is_data:
                height = shutil.get_terminal_size().lines
                screen.draw(frame(report, style, height, is_wide=output == "wide", only_problems=only_problems))
            elif (lines := changes.lines(report, only_problems=only_problems)) and not is_data:
                print("\n".join(lines), flush=True)
            elif lines:
                if output == "yaml":
                    print("---", flush=True)
                _show(report, output, only_problems=only_problems)
