"""A workload's revisions as a table, a diff and JSON."""

import difflib
import re
from collections.abc import Sequence

from kubectl_kruise.common.text import printable, some_of
from kubectl_kruise.common.times import format_duration, format_time
from kubectl_kruise.diagnose.history import HistoryEntry, Timeline, images_of, stored_template
from kubectl_kruise.formats.manifests import dump_yaml
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.render.style import columns

# The part of a path that a person would name: `env` for anything in a container's env, `labels` for any label.
_TOPIC = re.compile(r"(?:spec\.template\.)?(?:spec\.(?:\w*[cC]ontainers\[\d+\]\.)?|metadata\.)?(\w+)")


def identity(workload: Managed) -> Json:
    return {"kind": workload.resource.kind, "namespace": workload.namespace, "name": workload.name}


def table(timeline: Timeline, now: float) -> str:
    headers = ["REVISION", "NAME", "ROLE", "PODS", "AGE", "IMAGES", "CHANGED", "CHANGE-CAUSE"]
    width = len(headers) - (not any(entry.change_cause for entry in timeline.entries))
    rows = [[printable(cell) or "-" for cell in _cells(entry, now)[:width]] for entry in timeline.entries]
    return "\n".join(columns([[f"{each}  " for each in headers[:width]], *rows]))


def _cells(entry: HistoryEntry, now: float) -> list[str]:
    revision = entry.revision
    return [
        str(revision.number),
        revision.name,
        ",".join(entry.roles),
        "unknown" if entry.pods is None else str(entry.pods),
        "" if revision.created_at is None else format_duration(now - revision.created_at),
        ",".join(images_of(revision)),
        summary([change["path"] for change in entry.changed]),
        entry.change_cause,
    ]


def heading(entry: HistoryEntry, now: float) -> str:
    """As YAML comments, so that the template below them can be saved as it is."""
    number, name, roles, pods, age, *_ = _cells(entry, now)
    facts = {"Revision": f"{number} ({name})", "Role": roles, "Pods": pods, "Age": age, "Cause": entry.change_cause}
    return "".join(f"# {label + ':':<10}{printable(fact)}\n" for label, fact in facts.items() if fact)


def entry_json(entry: HistoryEntry) -> Json:
    revision = entry.revision
    return {
        "revision": revision.number,
        "name": revision.name,
        "roles": list(entry.roles),
        "pods": entry.pods,
        "created": None if revision.created_at is None else format_time(revision.created_at),
        "images": images_of(revision),
        "changed": [change["path"] for change in entry.changed],
        "changeCause": entry.change_cause,
    }


def summary(paths: Sequence[str]) -> str:
    topics = (match[1] if (match := _TOPIC.match(path)) else path for path in paths)
    return some_of(list(dict.fromkeys(topics)))


def template_lines(revision: Revision) -> list[str]:
    return [printable(line) for line in dump_yaml(stored_template(revision)).removesuffix("\n").split("\n")]


def unified_diff(old: Revision, new: Revision) -> list[str]:
    labels = [printable(f"revision {each.number} ({each.name})") for each in (old, new)]
    return list(difflib.unified_diff(template_lines(old), template_lines(new), labels[0], labels[1], lineterm=""))
