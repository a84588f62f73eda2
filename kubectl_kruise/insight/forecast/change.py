"""The object that the API server would store, were a manifest applied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import orjson

from kubectl_kruise.insight.forecast.unknown import Unknown
from kubectl_kruise.model.dump.masks import is_masked
from kubectl_kruise.model.errors import InvalidField
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.names import is_dns_subdomain
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.model.patches import three_way_merge
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, with_webhook_defaults
from kubectl_kruise.model.text import counted
from kubectl_kruise.model.webhooks import MutatingConfiguration, is_mutated
from kubectl_kruise.model.workload import Workload


@dataclass(frozen=True, slots=True)
class Alternative:
    """What the change may be instead, for all that could be read."""

    edited: Workload
    # Starts with "if".
    condition: str
    # What would settle it.
    remedy: str


@dataclass(frozen=True, slots=True)
class Change:
    # None for a workload that does not exist yet.
    live: Workload | None
    edited: Workload
    assumptions: tuple[str, ...] = ()
    unknowns: tuple[Unknown, ...] = ()
    alternatives: tuple[Alternative, ...] = ()

    def with_spec(self, spec: Json) -> "Change":
        return replace(self, edited=type(self.edited)(self.edited.raw | {"spec": spec}))

    def assuming(self, text: str) -> "Change":
        return replace(self, assumptions=(*self.assumptions, text))

    def doubting(self, unknown: Unknown) -> "Change":
        return replace(self, unknowns=(*self.unknowns, unknown))

    def other_changes(self) -> Iterator[tuple[Alternative, "Change"]]:
        for each in self.alternatives:
            yield each, replace(self, edited=each.edited, alternatives=())


def as_manifest(raw: Json, namespace: str) -> Json:
    """The part of a manifest that its author decides. The server ignores or owns the rest."""
    given = Fields(raw.get("metadata"), "metadata")
    if not is_dns_subdomain(given.text("name")):
        raise InvalidField("metadata.name", "must be a DNS name in lower case, such as web-2")
    maps = {key: given.text_map(key) for key in ("labels", "annotations") if given.has(key)}
    metadata = {"name": given.text("name"), "namespace": namespace, **maps}
    spec = Fields(raw.get("spec"), "spec").raw
    return {"apiVersion": raw["apiVersion"], "kind": raw["kind"], "metadata": metadata, "spec": spec}


def applied(view: type[Workload], manifest: Json, live: Workload | None) -> Change:
    """Merge as a client-side `kubectl apply` does."""
    if live is None:
        return Change(None, view(three_way_merge(None, manifest, {})))
    change = Change(live, view(three_way_merge(_last_applied(live), manifest, live.raw)))
    hidden: list[str] = []
    spec = _with_masks_of(live.spec, change.edited.spec, hidden)
    if not hidden:
        return change
    masked = counted(len(hidden), "masked value")
    unchanged = change.with_spec(spec).assuming(f"{masked} in the dump cannot be compared, and counted as unchanged")
    remedy = "make the dump with --show-env, or ask the cluster"
    return replace(unchanged, alternatives=(Alternative(change.edited, "if a masked value changes", remedy),))


def _last_applied(live: Workload) -> Json | None:
    try:
        previous = orjson.loads(live.annotations.get(LAST_APPLIED_ANNOTATION) or "null")
    except orjson.JSONDecodeError:
        return None
    if not isinstance(previous, dict):
        return None
    # A manifest that was saved from the cluster lists the fields that the server owns, and those never go.
    metadata = previous.get("metadata")
    maps = (
        {key: metadata[key] for key in ("labels", "annotations") if key in metadata}
        if isinstance(metadata, dict)
        else {}
    )
    return {"metadata": maps, "spec": previous.get("spec")}


def _with_masks_of(live: Any, edited: Any, hidden: list[str]) -> Any:
    """`edited`, with the live mask wherever one hides the value to compare with. Each is noted in `hidden`."""
    if isinstance(live, str) and isinstance(edited, str) and is_masked(live) and not is_masked(edited):
        hidden.append(live)
        return live
    if isinstance(live, dict) and isinstance(edited, dict) and live.get("name") == edited.get("name"):
        return {key: _with_masks_of(live.get(key), value, hidden) for key, value in edited.items()}
    if isinstance(live, list) and isinstance(edited, list):
        return [
            *(_with_masks_of(old, new, hidden) for old, new in zip(live, edited, strict=False)),
            *edited[len(live) :],
        ]
    return edited


def with_admission(change: Change, snapshot: Snapshot, manager: Manager) -> Change:
    """What the official mutating webhook adds, if it is installed. Raises InvalidField for a change that is refused."""
    live, edited, release = change.live, change.edited, manager.release
    if live and live.selector != edited.selector:
        raise InvalidField("spec.selector", "cannot be changed", remedy="create a workload of another name")
    template = canonical_template(edited.template, release)
    if not edited.is_template_defaulted or manager.has("TemplateNoDefaults"):
        return change
    defaulted = with_webhook_defaults(template, release, host_ports=manager.defaults_host_ports)
    if defaulted == template or (live and canonical_template(live.template, release) == template):
        return change
    if MutatingConfiguration in snapshot.unknown:
        # A stored template that has every default can hardly have come by them in another way.
        is_installed = live is None or _has_defaults(live, manager)
        verdict = "is installed, and adds its defaults" if is_installed else "is not installed, and adds no defaults"
        change = change.assuming(f"Kruise's mutating webhook {verdict} to the template; its configuration was not read")
    else:
        is_installed = is_mutated(edited.resource, snapshot)
    return change.with_spec(edited.spec | {"template": defaulted}) if is_installed else change


def _has_defaults(workload: Workload, manager: Manager) -> bool:
    template = canonical_template(workload.template, manager.release)
    return with_webhook_defaults(template, manager.release, host_ports=manager.defaults_host_ports) == template
