"""Revisions as kruise-manager sees them. It compares their bytes, where our own planner forgives a spelling."""

from typing import Any

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.patches import patched
from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import PINNED_REVISION_ANNOTATION, Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import FieldPath, canonical_template, differences, format_path
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.upgrade.versions import Upgrade

# Stand-ins for a difference in bytes: one that keeps a pod from an update in place, and one that does not.
_OTHER_SPEC: Json = {"spec": {"subdomain": "of-another-version"}}
_OTHER_SPELLING: Json = {"metadata": {"annotations": {"kubectl-kruise.io/spelling": "of another version"}}}


def why_new_revision(workload: Workload, upgrade: Upgrade, snapshot: Snapshot) -> str:
    """Empty if the new manager finds the template in the revision that stands for it today."""
    name = workload.stated_update_revision if workload.is_observed else ""
    stated = next((each.template for each in workload.revisions(snapshot) if workload.is_named(each, name)), None)
    recorded = stated or canonical_template(workload.template, upgrade.present.version)
    return why_recorded_anew(recorded, workload.template, upgrade)


def why_recorded_anew(recorded: Json, template: Json, upgrade: Upgrade) -> str:
    wanted = canonical_template(template, upgrade.target.version)
    if recorded != wanted:
        return f"{upgrade.name} reads the template differently: {changed_fields(recorded, wanted)}"
    if _is_spelt_otherwise(wanted, upgrade):
        return f"the template holds a backspace or a form feed, which {upgrade.name} escapes differently"
    return ""


def changed_fields(old: Json, new: Json) -> str:
    by_verb: dict[str, list[str]] = {}
    for path in differences(old, new):
        verb = "adds" if not _has(old, path) else "drops" if not _has(new, path) else "changes"
        by_verb.setdefault(verb, []).append(format_path(path))
    return f"it {', and '.join(f'{verb} {some_of(paths)}' for verb, paths in by_verb.items())}"


def _has(template: Json, path: FieldPath) -> bool:
    """The path is that of a difference, so both sides have all but its last step."""
    holder: Any = template
    for step in path[:-1]:
        holder = holder[step]
    return path[-1] in (range(len(holder)) if isinstance(holder, list) else holder)


def _is_spelt_otherwise(template: Json, upgrade: Upgrade) -> bool:
    return go_json(template, version=upgrade.present.version) != go_json(template, version=upgrade.target.version)


def as_compared(revision: Revision, upgrade: Upgrade) -> Revision:
    """The revision, made to differ for our planner wherever its bytes differ for the new manager."""
    if revision.template is None:
        return revision
    if not _is_canonical(revision.template, upgrade.target.version):
        stand_in = _OTHER_SPEC
    elif _is_spelt_otherwise(revision.template, upgrade):
        stand_in = _OTHER_SPELLING
    else:
        return revision
    return Revision(patched(revision.raw, {"data": {"spec": {"template": stand_in}}}))


def _is_canonical(template: Json, version: KruiseVersion) -> bool:
    try:
        return template == canonical_template(template, version)
    except InvalidField:
        return False


def unpinned(workload: Workload) -> Workload:
    """Our planner trusts the revision that an observed status names. A manager that starts does not."""
    metadata = {"generation": workload.generation + 1, "annotations": {PINNED_REVISION_ANNOTATION: None}}
    return type(workload)(patched(workload.raw, {"metadata": metadata}))
