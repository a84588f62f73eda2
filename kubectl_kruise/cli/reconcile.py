"""`kubectl kruise reconcile`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from kubectl_kruise.cli.collector import pause_collector
from kubectl_kruise.cli.options import DURATION
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import Session, pass_session
from kubectl_kruise.cli.sources import Wanted, open_cluster, open_source
from kubectl_kruise.cli.targets import manager_options, selection_of, target_options
from kubectl_kruise.common.errors import UserError

if TYPE_CHECKING:
    from kubectl_kruise.kind_api.selection import Selection
    from kubectl_kruise.source.interface import Source

_DEFAULT_TIMEOUT = 300.0
# Watches, Lease renewals, fresh reads and Events each need a connection beside the writers'.
_OTHER_CONNECTIONS = 32


def _address(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[str, int] | None:
    if text is None:
        return None
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdecimal() and len(port) <= 5 and int(port) <= 65535):
        raise click.BadParameter(f"{text!r} is not an address; write it like 8080 or 0.0.0.0:8080")
    return host.strip("[]") or "127.0.0.1", int(port)


@click.command(
    "reconcile",
    cls=KruiseCommand,
    examples="""
    # See what would be done next, and why; this is safe beside kruise-manager
    kubectl kruise reconcile --dry-run

    # Roll one CloneSet out, and fail if that takes more than ten minutes
    kubectl kruise reconcile web --until-settled --timeout 10m

    # Be the controller of a namespace until interrupted
    kubectl kruise reconcile -n shop
    """,
)
@target_options
@click.option("--once", is_flag=True, help="Do all that can be done without waiting, then exit.")
@click.option("--until-settled", is_flag=True, help="Run until every target is done or at an intended hold.")
@click.option("--dry-run", is_flag=True, help="Print the next writes and their reasons, and write nothing.")
@click.option("--timeout", type=DURATION, help="How long --until-settled may take; 0 is no limit. Default: 5m.")
@click.option("-f", "--filename", metavar="DUMP", help="With --dry-run: plan from this file, with no cluster.")
@click.option("-o", "--output", type=click.Choice(["json"]), help="Print the writes and waits as one document.")
@click.option("--log-format", type=click.Choice(["text", "json"]), default="text", help="json prints an object a line.")
@click.option(
    "--listen",
    metavar="[HOST:]PORT",
    callback=_address,
    help="Serve /healthz, /readyz and /metrics here. HOST defaults to 127.0.0.1.",
)
@click.option("--concurrency", type=click.IntRange(1, 256), default=16, show_default=True, help="Writes at a time.")
@click.option("--qps", type=click.FloatRange(0), default=0, help="Most requests a second. Default: no limit.")
@click.option(
    "--assume-no-manager",
    is_flag=True,
    help="State that no upstream controller runs, when its Lease may not be read. A Lease that is seen still counts.",
)
@manager_options
@pass_session
def command(session: Session, /, target: Sequence[str], all_namespaces: bool, selector: str, **flags: Any) -> None:
    """Act as the controller of the chosen workloads: until interrupted, unless a flag says otherwise.

    It never writes beside a running kruise-manager, and it names every PVC that it deletes.
    """
    _check(flags)
    from kubectl_kruise.render.reconcile_log import ReconcileLog

    dry_run, filename, output, log_format, qps = map(flags.pop, ("dry_run", "filename", "output", "log_format", "qps"))
    is_live = not (flags["once"] or dry_run or output)
    log = ReconcileLog(is_live=is_live, shows_namespace=all_namespaces, output=output or "text", log_format=log_format)
    if dry_run:
        from kubectl_kruise.reconcile.preview import preview

        pause_collector()
        wanted = Wanted(target, all_namespaces, selector, flags["kruise_version"], flags["feature_gates"], writes=True)
        source = open_source(session, filename, wanted) if filename else _open_with_partner(session, wanted)
        raise click.exceptions.Exit(preview(source, log))
    from kubectl_kruise.reconcile.run import Options, reconcile

    if flags["timeout"] is None:
        flags["timeout"] = _DEFAULT_TIMEOUT
    options = Options(**flags)
    client = session.connect(pool_size=2 * options.concurrency + _OTHER_CONNECTIONS, opens_ahead=20, qps=qps)
    selection = selection_of(session, target, all_namespaces, selector)
    _refuse_native(selection)
    raise click.exceptions.Exit(reconcile(client, selection, options, log))


def _open_with_partner(session: Session, wanted: Wanted) -> "Source":
    from kubectl_kruise.kinds.batchrelease.partners import with_partner

    source = open_cluster(session, wanted, is_tolerant=True)
    _refuse_native(source.selection)
    source.selection = with_partner(source.look, source.selection)
    return source


def _refuse_native(selection: "Selection") -> None:
    if (kind := selection.kinds[0].resource).is_built_in:
        raise UserError(f"{kind.full_name} are run by Kubernetes itself", remedy="'status' and 'history' work on them")


def _check(flags: dict[str, Any]) -> None:
    if flags["until_settled"] and (flags["once"] or flags["dry_run"]):
        raise click.UsageError("--until-settled cannot be combined with --once or --dry-run")
    if flags["filename"] and not flags["dry_run"]:
        raise click.UsageError("-f needs --dry-run: a file can be planned from, but not written to")
    if flags["timeout"] is not None and not flags["until_settled"]:
        raise click.UsageError("--timeout needs --until-settled")
    if flags["output"] and not (flags["once"] or flags["until_settled"] or flags["dry_run"]):
        raise click.UsageError("-o json needs --once, --until-settled or --dry-run; a loop takes --log-format json")
