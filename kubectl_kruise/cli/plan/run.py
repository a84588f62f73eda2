"""Takes `plan` from its flags to its output and exit status."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from kubectl_kruise.applying.applier import How, Method
from kubectl_kruise.cli.output import echo_document, note, warn
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.sources import Wanted, open_source
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.formats.manifests import read_objects, source_name
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.manager import NEWEST_VERSION, KruiseVersion, format_version
from kubectl_kruise.model.resources import Json
from kubectl_kruise.render.plan.document import review_json
from kubectl_kruise.render.plan.markdown import review_markdown
from kubectl_kruise.render.plan.text import gate_failures, review_text
from kubectl_kruise.render.style import Style
from kubectl_kruise.simulate.forecast import Harm
from kubectl_kruise.simulate.forecast.review import Review
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.plan.other_kinds import is_reviewed
from kubectl_kruise.source.plan.review import review_of


@dataclass(frozen=True, slots=True)
class PlanOptions:
    filenames: Sequence[str]
    state: str | None
    helm_release: str | None
    applied_by: str
    field_manager: str | None
    helm_manifest: str | None
    fail_on: Sequence[str]
    allow_unknown: bool
    output: str | None
    kruise_version: KruiseVersion | None
    feature_gates: Mapping[str, bool]


def run_plan(session: Session, options: PlanOptions) -> int:
    review = _review(session, options, _objects_in(options.filenames))
    if options.kruise_version and options.kruise_version > NEWEST_VERSION:
        given, newest = map(format_version, (options.kruise_version, NEWEST_VERSION))
        review.warnings.append(f"--kruise-version {given} is newer than any that we know; forecasting as {newest}")
    _print(review, options.output)
    harms = [Harm(each) for each in dict.fromkeys(options.fail_on)]
    failures = list(gate_failures(review, harms, allow_unknown=options.allow_unknown))
    errors = [f"{each.subject.target}: {each.unknown}" for each in review.invalid]
    # With a harm to look for, what matters is whether it can be ruled out.
    errors += [] if harms or options.allow_unknown else dict.fromkeys(review.read_errors)
    for warning in review.warnings:
        warn(warning)
    for line in (*failures, *(f"error: {error}" for error in errors)):
        note(line)
    return 1 if errors else 2 if failures else 0


def _objects_in(filenames: Sequence[str]) -> list[Json]:
    objects = []
    for filename in filenames:
        is_folder = filename != "-" and Path(filename).is_dir()
        inside = sorted(Path(filename).iterdir()) if is_folder else []
        paths = [str(path) for path in inside if path.suffix in (".yaml", ".yml", ".json")] if is_folder else [filename]
        found = [raw for path in paths for raw in read_objects(path)]
        if not found:
            # In a pipeline this is how a failed renderer looks, and it must not pass for a harmless change.
            raise UserError(f"{source_name(filename)} holds no objects", remedy="check whatever produced it")
        objects += found
    return objects


def _review(session: Session, options: PlanOptions, objects: list[Json]) -> Review:
    how = _how(options)
    needs_state = options.helm_release or any(is_reviewed(raw, KINDS) for raw in objects)
    try:
        source = _source(session, options, how, is_patient=bool(needs_state))
    except KubeError:
        if needs_state:
            raise
        # The cluster would only have been asked for a hint.
        return Review()
    return review_of(source, objects, how, chosen_namespace=session.chosen_namespace, helm_release=options.helm_release)


def _source(session: Session, options: PlanOptions, how: How, *, is_patient: bool) -> Source:
    wanted = Wanted((), True, "", options.kruise_version, options.feature_gates, how, is_patient=is_patient)
    return open_source(session, options.state or None, wanted)


def _how(options: PlanOptions) -> How:
    method = Method.HELM if options.helm_release else None
    if options.applied_by != "auto":
        method = Method(options.applied_by)
    installed = read_objects(options.helm_manifest) if options.helm_manifest else []
    # Only custom resources get Helm's two-way merge, which is what the installed manifest is needed for.
    custom = [raw for raw in installed if "kruise.io" in raw["apiVersion"].lower()]
    return How(method, options.field_manager, custom)


def _print(review: Review, output: str | None) -> None:
    if not (review.outcomes or review.sidecars or review.not_forecast or review.invalid):
        click.echo("The manifests hold no Kruise workload.", err=True)
    if output == "markdown":
        click.echo(review_markdown(review).encode())
    elif output:
        echo_document(review_json(review), output)
    elif text := review_text(review, Style.of(sys.stdout)):
        click.echo(text)
