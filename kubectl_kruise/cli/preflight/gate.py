"""What the checks share: their flags, their source, their output and their exit status."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.collector import pause_collector
from kubectl_kruise.cli.options import dump_option
from kubectl_kruise.cli.output import echo_document, note
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.sources import Wanted, open_source
from kubectl_kruise.cli.targets import Command
from kubectl_kruise.model.manager import KruiseVersion

if TYPE_CHECKING:
    from kubectl_kruise.preflight.result import Preflight
    from kubectl_kruise.source.interface import Source

_NOT_PASSED = 2


def gate_options(command: Command) -> Command:
    """Adds `filename`, `output` and `allow_unknown`."""
    allow = click.option("--allow-unknown", is_flag=True, help="Exit 0 if an error only cannot be ruled out.")
    formats = click.Choice(["wide", "json", "yaml"])
    return dump_option(click.option("-o", "--output", type=formats, help="wide lists every name.")(allow(command)))


def whole_cluster(
    session: Session,
    filename: str | None,
    kruise_version: KruiseVersion | None = None,
    feature_gates: Mapping[str, bool] | None = None,
) -> "Source":
    pause_collector()
    wanted = Wanted((), True, "", kruise_version, feature_gates or {}, explains=True)
    return open_source(session, filename, wanted, is_tolerant=True)


def conclude(result: "Preflight", output: str | None, *, allow_unknown: bool) -> None:
    from kubectl_kruise.preflight.result import Outcome
    from kubectl_kruise.render.preflight import preflight_json, preflight_text
    from kubectl_kruise.render.style import Style

    if output in ("json", "yaml"):
        echo_document(preflight_json(result), output)
    else:
        # Not click.echo, which would write UTF-8 to a stream that asked for ASCII.
        print(preflight_text(result, Style.of(sys.stdout), is_wide=output == "wide"), flush=True)
    if result.outcome is Outcome.UNKNOWN and not allow_unknown:
        note("An error cannot be ruled out; --allow-unknown lets that pass.")
        raise click.exceptions.Exit(_NOT_PASSED)
    if result.outcome is Outcome.FAILED:
        raise click.exceptions.Exit(_NOT_PASSED)
