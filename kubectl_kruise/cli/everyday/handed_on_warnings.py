"""Warns of the PVCs that `apply`, `patch`, `replace` or `scale` would delete, before kubectl runs it.

A line that kubectl will refuse gets no warning, since kubectl says what is wrong with it.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kubectl_kruise.cli.everyday.line import CommandLine
from kubectl_kruise.cli.everyday.pipes import is_named_pipe, read_twice
from kubectl_kruise.cli.everyday.targets import Target, manifests_in, resolve, sources_of
from kubectl_kruise.cli.output import warn
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import patched
from kubectl_kruise.edits.scaling import replicas_of, with_replicas
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.resources import (
    ADVANCED_STATEFULSETS,
    CLONESETS,
    UNITED_DEPLOYMENTS,
    Json,
    Resource,
    qualified_name,
)

if TYPE_CHECKING:
    from kubectl_kruise.everyday.editor import Editor
    from kubectl_kruise.kube.client import PatchType

_WITH_PVCS = (CLONESETS, ADVANCED_STATEFULSETS, UNITED_DEPLOYMENTS)
_VERSION = re.compile(r"\.(v\d+(?:(?:alpha|beta)\d+)?)\.apps\.kruise\.io(?:/|$)")


def warn_before(line: CommandLine) -> None:
    command = line.words[-1]
    sources = [*sources_of(line), *(path for path in line.values("--patch-file") if path != "-")]
    with read_twice(sources), suppress(click.UsageError):
        if line.is_on("--local") or line.value("--subresource") not in ("", "scale"):
            return
        if command == "apply" and line.operands:
            return
        try:
            if pipe := next(filter(is_named_pipe, sources), None):
                raise UserError(f"{pipe} is a named pipe, which only kubectl may read")
            targets = [*_targets(line)]
            patch = _patch_of(line) if targets and command == "patch" else None
        except UserError as error:
            if all(map(_may_exist, [*sources, *line.values("--kustomize")])):
                warn(_unchecked("this command", error.message))
            return
        for warning in _warnings(line, patch, targets) if targets else ():
            warn(warning)
        if line.is_on("--prune") and (
            line.value("--applyset") or ".kruise.io" in str(line.values("--prune-allowlist"))
        ):
            warn(_unchecked("--prune", "to see which workloads go, add --dry-run=server"))


def _warnings(line: CommandLine, patch: Any, targets: list[Target]) -> Iterator[str]:
    from kubectl_kruise.everyday.editor import Editor
    from kubectl_kruise.source.forecast import FORECASTS_AT_ONCE
    from kubectl_kruise.source.reader import Reader
    from kubectl_kruise.source.side_by_side import side_by_side

    def of(target: Target) -> list[str]:
        found: list[str] = []
        _Check(line, patch, Editor(look, found.append)).run(target)
        return found

    try:
        look = Reader(line.session.connect(opens_ahead=24), KINDS).remembering()
    except UserError as error:
        yield _unchecked("this command", error)
    else:
        yield from chain.from_iterable(side_by_side(of, targets, FORECASTS_AT_ONCE))


def _unchecked(subject: str, cause: object) -> str:
    from kubectl_kruise.source.loss_warning import unchecked

    return unchecked(subject, cause)


def _may_exist(source: str) -> bool:
    """kubectl does nothing at all if one of its paths is missing."""
    is_remote = "://" in source or source.startswith(("git@", "github.com/"))
    return source == "-" or is_remote or os.access(source, os.F_OK)


def _targets(line: CommandLine) -> Iterator[Target]:
    from kubectl_kruise.model.selectors import Selector

    if not (line.value("--filename") or line.value("--kustomize")):
        with suppress(UserError):
            yield from resolve(line, line.operands, _WITH_PVCS, bare_type=False).own
        return
    selector = Selector.parse(line.value("--selector"))
    # kubectl goes on past an object that it cannot use, so such an object must not hide the others.
    for manifest in manifests_in(line, quietly=True):
        metadata, resource = manifest["metadata"], KINDS.resource_of(manifest, _WITH_PVCS)
        name, namespace, labels = metadata.get("name"), metadata.get("namespace") or "", metadata.get("labels") or {}
        is_sound = name and isinstance(name, str) and isinstance(namespace, str) and isinstance(labels, dict)
        if resource and is_sound and (selector.is_empty or selector.matches(labels)):
            yield Target(resource, name, namespace, manifest)


def _patch_of(line: CommandLine) -> Any:
    from kubectl_kruise.formats.manifests import load_documents, read_documents

    path = line.value("--patch-file")
    typed = line.value("--patch").encode(errors="replace")
    return next(iter(read_documents(str(Path(path).absolute())) if path else load_documents(typed, "--patch")), None)


class _Check:
    """Each command is a method, which is given one workload that the line names."""

    def __init__(self, line: CommandLine, patch: Any, editor: "Editor") -> None:
        self._line, self._patch, self._editor = line, patch, editor
        self._client = editor.reader.client

    def run(self, target: Target) -> None:
        from kubectl_kruise.kube.errors import Invalid
        from kubectl_kruise.source.reader import Absent, NotInstalled

        try:
            for live in target.read(self._editor.reader, self._line):
                getattr(self, self._line.words[-1])(target, live)
        except (Absent, NotInstalled, Invalid):
            return
        except UserError as error:
            name = "/".join(filter(None, (target.resource.kind.lower(), target.name)))
            self._editor.warn(_unchecked(f"this change to {name}", error))

    def scale(self, target: Target, live: Json) -> None:
        with suppress(ValueError):
            if 0 <= (replicas := int(self._line.value("--replicas"))) < replicas_of(live):
                self._editor.warn_of_loss(live, with_replicas(live, replicas))

    def patch(self, target: Target, live: Json) -> None:
        line, subresource = self._line, self._line.value("--subresource")
        # The server takes no strategic merge patch, which is the default, for a custom resource.
        if line.value("--type").lower() not in ("merge", "json") or not isinstance(self._patch, dict | list):
            return
        place, live = self._as_addressed(target, live)
        patch_type: PatchType = "json" if line.value("--type").lower() == "json" else "merge"
        reply = self._client.patch(*place, self._patch, patch_type=patch_type, subresource=subresource, dry_run=True)
        scaled = {"spec": {"replicas": reply.get("spec", {}).get("replicas", 0)}}
        self._editor.warn_of_loss(live, patched(live, scaled) if subresource else reply)

    def replace(self, target: Target, live: Json) -> None:
        if not target.manifest:
            return
        if self._line.is_on("--force"):
            self._warn_of_deletion(live)
            return
        place, live = self._as_addressed(target, live)
        # A patch and not an update, which would lose its race against the controller's writes of the status.
        replacement = [{"op": "add", "path": "/spec", "value": target.manifest.get("spec") or {}}]
        reply = self._client.patch(*place, replacement, patch_type="json", dry_run=True)
        self._editor.warn_of_loss(live, reply)

    def apply(self, target: Target, live: Json) -> None:
        from kubectl_kruise.applying.applier import KUBECTL, How, Method
        from kubectl_kruise.simulate.forecast import as_manifest
        from kubectl_kruise.source.dry_run import change_for
        from kubectl_kruise.source.forecast import workload_view

        line, view = self._line, workload_view(live, KINDS)
        if not target.manifest:
            return
        manifest = as_manifest(target.manifest, live["metadata"]["namespace"])
        if view is None:
            self._editor.warn_of_loss(live, patched(live, {"spec": manifest["spec"]}))
            return
        how = How(Method.KUBECTL)
        if line.is_on("--server-side"):
            how = How(Method.SERVER_SIDE, line.value("--field-manager") or KUBECTL)
        change = change_for(self._editor.reader, view, manifest, how)
        if line.value("--validate") in ("false", "ignore", "warn") and "unknown field" in str(change.refusal):
            # The dry run is strict, and kubectl has been told not to be.
            change = replace(change, refusal=None)
        if change.refusal:
            # With --force, kubectl answers a refusal by deleting the workload and creating it anew.
            if line.is_on("--force"):
                self._warn_of_deletion(live)
        elif change.alternatives or change.edited.spec != live.get("spec"):
            self._editor.warn_of(change)

    def _as_addressed(self, target: Target, live: Json) -> tuple[tuple[Resource, str, str], Json]:
        """In the API version that kubectl will use, since the versions differ in their fields."""
        from kubectl_kruise.source.reader import Absent

        resource, metadata = self._editor.reader.resource(KINDS[target.resource].view), live["metadata"]
        typed = _VERSION.search(" ".join(self._line.operands[:1]).lower())
        if version := (target.manifest or {}).get("apiVersion") or (typed and f"{resource.group}/{typed[1]}"):
            resource = resource.at(version)
        place = resource, metadata["namespace"], metadata["name"]
        found = live if resource.api_version == live["apiVersion"] else self._client.get(*place)
        if found is None:
            raise Absent(resource, metadata["name"])
        return place, found

    def _warn_of_deletion(self, live: Json) -> None:
        from kubectl_kruise.source.loss_warning import deletion_warning

        if self._line.value("--cascade") in ("orphan", "false"):
            return
        if warning := deletion_warning(self._editor.reader, live, f"recreating {qualified_name(live)} with --force"):
            self._editor.warn(warning)
