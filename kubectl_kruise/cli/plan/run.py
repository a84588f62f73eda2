"""Takes `plan` from its manifests, and the cluster or a dump, to its output and exit status."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from kubectl_kruise.cli.output import echo_document, note, warn
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.targets import selection_in_dump
from kubectl_kruise.insight.forecast import Change, Forecast, applied, as_manifest, forecast, with_admission
from kubectl_kruise.kube.discovery import serves
from kubectl_kruise.kube.reading import Reader
from kubectl_kruise.model.errors import InvalidField, UserError
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.manager import Release
from kubectl_kruise.model.manifests import read_objects, source_name
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.spelling import check_spelling
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.context import Context
from kubectl_kruise.survey.context import context_of, manager_of
from kubectl_kruise.survey.forecast import read_surroundings, read_volumes, workload_view
from kubectl_kruise.survey.from_dump import open_dump
from kubectl_kruise.views.forecast import forecast_json, forecast_text
from kubectl_kruise.views.style import Style

Wanted = tuple[type[Workload], Json]


@dataclass(frozen=True, slots=True)
class Options:
    filenames: Sequence[str]
    state: str | None
    fail_on: Sequence[str]
    output: str | None
    kruise_version: Release | None
    feature_gates: Mapping[str, bool]


class _Errors(list[str]):
    """One bad manifest is reported at the end, and does not hide the forecasts of the others."""

    @contextmanager
    def about(self, view: type[Workload], name: object) -> Iterator[None]:
        try:
            yield
        except InvalidField as error:
            self.append(f"{view.spellings[0]}/{name or ''}: {error}")


def run_plan(session: Session, options: Options) -> int:
    wanted, errors = _workloads_in(options.filenames), _Errors()
    forecasts: list[Forecast] = []
    snapshot = Snapshot()
    if not wanted:
        click.echo("The manifests hold no Kruise workload.", err=True)
    elif options.state:
        snapshot, changes, context = _from_dump(session, options.state, options, wanted, errors)
        forecasts = _forecasts(changes, snapshot, context, errors)
    else:
        reader = Reader(session.client)
        snapshot, changes, context = _from_cluster(session, reader, options, wanted, errors)
        forecasts = _forecasts(changes, snapshot, context, errors)
        read_volumes(reader, snapshot, forecasts)
    _print(forecasts, snapshot, options.output, errors)
    found = {
        "data-loss": any(each.loses_data for each in forecasts),
        "recreate": any(each.recreates_pods for each in forecasts),
    }
    return 1 if errors else 2 if any(found[risk] for risk in options.fail_on) else 0


def _workloads_in(filenames: Sequence[str]) -> list[Wanted]:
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
    return [(view, raw) for raw in objects if (view := workload_view(raw))]


def _manifests(session: Session, wanted: list[Wanted], default_namespace: str, errors: _Errors) -> list[Wanted]:
    """Each in its namespace. Of two for one workload the later counts, as it would once both were applied."""
    manifests: dict[tuple[type[Workload], str, str], Wanted] = {}
    for view, raw in wanted:
        with errors.about(view, raw["metadata"].get("name")):
            check_spelling(raw, view.resource)
            own, chosen = Fields(raw["metadata"], "metadata").text("namespace"), session.flags.namespace
            if own and chosen and own != chosen:
                raise InvalidField("metadata.namespace", f"is {own}, but -n says {chosen}", remedy="drop one of them")
            manifest = as_manifest(raw, own or chosen or default_namespace)
            manifests[view, manifest["metadata"]["namespace"], manifest["metadata"]["name"]] = view, manifest
    return list(manifests.values())


def _from_dump(
    session: Session, path: str, options: Options, wanted: list[Wanted], errors: _Errors
) -> tuple[Snapshot, list[Change], Context]:
    opened = open_dump(
        path, selection_in_dump(session, (), all_namespaces=True), options.kruise_version, options.feature_gates
    )
    snapshot, namespaces = opened.snapshot, {workload.namespace for workload in opened.workloads}
    changes = []
    default_namespace = min(namespaces) if len(namespaces) == 1 else "default"
    for view, manifest in _manifests(session, wanted, default_namespace, errors):
        if unread := [each for each in view.needs(opened.context.manager) if each in snapshot.unknown]:
            lacking = ", ".join(each.resource.plural for each in unread)
            raise UserError(
                f"cannot forecast from {source_name(path)} without its {lacking}: {snapshot.unknown[unread[0]]}",
                remedy="save one that has them with 'kubectl kruise dump'",
            )
        metadata = manifest["metadata"]
        live = snapshot.get(view, metadata["namespace"], metadata["name"])
        with errors.about(view, metadata["name"]):
            if live and live.served.api_version != manifest["apiVersion"]:
                raise InvalidField(
                    "apiVersion", f"the dump has it as {live.served.api_version}", remedy="use that version"
                )
            change = applied(view, manifest, live)
            changes.append(
                change if live else change.assuming(f"it is new, since the dump lacks it in {metadata['namespace']}")
            )
    return snapshot, changes, opened.context


def _from_cluster(
    session: Session, reader: Reader, options: Options, wanted: list[Wanted], errors: _Errors
) -> tuple[Snapshot, list[Change], Context]:
    changes = []
    for view, manifest in _manifests(session, wanted, session.namespace, errors):
        with errors.about(view, manifest["metadata"]["name"]):
            changes.append(applied(view, manifest, _live(reader, view, manifest)))
    snapshot, manager = Snapshot(), manager_of(reader, options.kruise_version, options.feature_gates)
    read_surroundings(reader, snapshot, changes, manager)
    return snapshot, changes, context_of(reader, manager)


def _live(reader: Reader, view: type[Workload], manifest: Json) -> Workload | None:
    """Read in the manifest's version, as kubectl would, so that the cluster's own conversion applies."""
    stored = reader.resource(view)
    resource = stored.at(manifest["apiVersion"])
    if resource != stored and (
        resource.version in reader.unconverted_versions[view] or not serves(reader.client, resource)
    ):
        problem = f"this cluster stores {stored.api_version} and cannot convert {resource.version} to it"
        raise InvalidField("apiVersion", problem, remedy=f"write the manifest in {stored.version}")
    raw = reader.client.get(resource, manifest["metadata"]["namespace"], manifest["metadata"]["name"])
    return view(raw) if raw else None


def _forecasts(changes: list[Change], snapshot: Snapshot, context: Context, errors: _Errors) -> list[Forecast]:
    admitted, forecasts = [], []
    for change in changes:
        with errors.about(type(change.edited), change.edited.name):
            admitted.append(with_admission(change, snapshot, context.manager))
    for change, result in zip(admitted, forecast(admitted, snapshot, context), strict=True):
        with errors.about(type(change.edited), change.edited.name):
            if isinstance(result, InvalidField):
                raise result
            forecasts.append(result)
    return forecasts


def _print(forecasts: list[Forecast], snapshot: Snapshot, output: str | None, errors: _Errors) -> None:
    if output:
        echo_document({"workloads": [forecast_json(each, snapshot) for each in forecasts]}, output)
    elif forecasts:
        style = Style.of(sys.stdout)
        click.echo("\n\n".join(forecast_text(each, snapshot, style) for each in forecasts))
    for each in forecasts:
        for warning in each.warnings:
            warn(f"{each.workload}: {warning}")
    for error in errors:
        note(f"error: {error}")
