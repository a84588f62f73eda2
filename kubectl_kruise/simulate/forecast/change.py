"""The object that a manifest would make of the live one, before admission."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from kubectl_kruise.applying.applier import Applier, How, Method, appliers_of
from kubectl_kruise.applying.conversion import converted
from kubectl_kruise.applying.merged import Merged
from kubectl_kruise.applying.merging import authored_part, live_part, merge
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.names import is_dns_subdomain
from kubectl_kruise.common.patches import patched
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kind_api.unknown import Unknown
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template import format_path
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
    warnings: tuple[str, ...] = ()
    # None unless a manifest is merged into a live workload.
    applier: Applier | None = None
    # Whether the API server has answered in a dry run, so that admission need not be worked out.
    is_admitted: bool = False
    refusal: InvalidField | None = None
    # The manifest's own pod template, with the fields that admission takes out of `edited`.
    written_template: object = None
    # Whether admission makes the live template of it again, in each alternative too. Set by `influenced`.
    keeps_template: bool = False
    # The input's manifests for the workload's namespace.
    beside: tuple[Json, ...] = ()

    def has_new_template(self, edited: Workload) -> bool:
        """For `edited` itself, or that of an alternative."""
        return self.live is not None and not self.keeps_template and self.live.template != edited.template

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


def applied(view: type[Workload], manifest: Json, live: Workload | None, how: How | None = None) -> Change:
    """Merge as the live workload's owner will, with no server. The result is in the live workload's API version."""
    template = (manifest.get("spec") or {}).get("template")
    if live is None:
        return Change(None, view(patched({}, manifest)), written_template=template)
    how = how or How()
    applier, *rivals = appliers_of(live, manifest, how)
    merged = merge(manifest, live, applier, how.helm_manifest)
    alternatives = [*_alternatives(live, applier, merged)]
    for rival in rivals:
        other = merge(manifest, live, rival, how.helm_manifest)
        condition, remedy = f"it is applied by {rival}", "say who applies it, with --applied-by or --field-manager"
        alternatives.append(Alternative(as_stored(live, rival, other.raw), f"if {condition}", remedy))
        alternatives += _alternatives(live, rival, other, condition)
    edited = as_stored(live, applier, merged.raw)
    warnings = tuple(_conflicts(applier, merged))
    return Change(
        live, edited, alternatives=tuple(alternatives), warnings=warnings, applier=applier, written_template=template
    )


def as_stored(live: Workload, applier: Applier, merged: Json) -> Workload:
    """The live workload, with the labels, annotations and spec of `merged`, in whichever version that is."""
    if applier.method is Method.HELM and not applier.is_server_side and merged == live_part(live, merged["apiVersion"]):
        # Helm then sends nothing, so nothing is lost in conversion either.
        return live
    part = authored_part(converted(type(live), merged, live.served.api_version))
    kept = {key: value for key, value in live.metadata.items() if key not in ("labels", "annotations")}
    return type(live)(live.raw | part | {"metadata": kept | part["metadata"]})


def _alternatives(live: Workload, applier: Applier, merged: Merged, *given: str) -> Iterator[Alternative]:
    for doubts, raw in merged.other_results():
        condition = " and ".join([*given, *(doubt.condition for doubt in doubts)])
        remedy = " and ".join(dict.fromkeys(doubt.remedy for doubt in doubts))
        yield Alternative(as_stored(live, applier, raw), f"if {condition}", remedy)


def _conflicts(applier: Applier, merged: Merged) -> Iterator[str]:
    if merged.conflicts and not applier.forces_conflicts:
        fields = some_of([f"{format_path(place)} ({' and '.join(managers)})" for place, managers in merged.conflicts])
        yield (
            f"the apply conflicts with other field managers, on {fields}; "
            "it is refused without --force-conflicts, and the forecast is of a forced one"
        )
