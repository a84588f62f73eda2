"""What differs between the templates of two revisions."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

from kubectl_kruise.model.manifests import dump_yaml
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.template import FieldPath, differences, format_path
from kubectl_kruise.model.text import printable, some_of

# The part of a path that a person would name: `env` for anything in a container's env, `labels` for any label.
_TOPIC = re.compile(r"spec\.template\.(?:spec\.(?:\w*[cC]ontainers\[\d+\]\.)?|metadata\.)?(\w+)")


def template_of(revision: Revision) -> Json:
    """As it is stored, less a null timestamp that only some writers add."""
    template = dict(revision.template or {})
    if isinstance(metadata := template.get("metadata"), dict):
        template["metadata"] = {key: value for key, value in metadata.items() if value is not None}
    return template


def images_of(revision: Revision) -> list[str]:
    containers = _at(revision.template, ("spec", "containers"))
    images = (_at(each, ("image",)) for each in (containers if isinstance(containers, list) else ()))
    return [image for image in images if isinstance(image, str)]


def changes(old: Revision, new: Revision) -> list[Json]:
    before, after = template_of(old), template_of(new)
    return [
        {"path": format_path(("spec", "template", *path)), "from": _at(before, path), "to": _at(after, path)}
        for path in differences(before, after)
    ]


def summary(paths: Sequence[str]) -> str:
    topics = (match[1] if (match := _TOPIC.match(path)) else path for path in paths)
    return some_of(list(dict.fromkeys(topics)))


def template_lines(revision: Revision) -> list[str]:
    return [printable(line) for line in dump_yaml(template_of(revision)).removesuffix("\n").split("\n")]


def unified_diff(old: Revision, new: Revision) -> list[str]:
    labels = [printable(f"revision {each.number} ({each.name})") for each in (old, new)]
    return list(difflib.unified_diff(template_lines(old), template_lines(new), labels[0], labels[1], lineterm=""))


def _at(node: Any, path: FieldPath) -> Any:
    try:
        for step in path:
            node = node[step]
    except (LookupError, TypeError):
        return None
    return node
