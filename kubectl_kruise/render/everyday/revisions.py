"""The revision table and the pod template, as `rollout history` and `rollout undo` print them."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from kubectl_kruise.common.text import printable
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import Json

_NONE = "<none>"


def cause_table(causes: Mapping[int, str | None]) -> str:
    if not causes:
        return "No rollout history found."
    rows = [("REVISION", "CHANGE-CAUSE"), *((str(n), printable(causes[n] or _NONE)) for n in sorted(causes))]
    return "".join(f"{number:<8}  {cause}\n" for number, cause in rows)


def described_template(template: Json) -> str:
    """In the layout of `kubectl describe`. What has a structure of its own, such as a volume, is one line of JSON."""
    spec = template.get("spec") or {}
    lines = ["Pod Template:", *_pairs("Labels", value_at(template, "metadata.labels"))]
    if annotations := value_at(template, "metadata.annotations"):
        lines += _pairs("Annotations", annotations, ": ")
    if account := spec.get("serviceAccountName"):
        lines.append(_field(2, "Service Account", account))
    for title, key in (("Init Containers", "initContainers"), ("Containers", "containers")):
        if spec.get(key):
            lines += [f"  {title}:", *(text for container in spec[key] for text in _container(container))]
    lines += _section(2, "Volumes", [_field(3, each.get("name"), _unnamed(each)) for each in spec.get("volumes") or ()])
    lines += _pairs("Node-Selectors", spec.get("nodeSelector"))
    lines.append(_field(2, "Tolerations", spec.get("tolerations")))
    return "\n".join(lines) + "\n"


def _container(container: Json) -> Iterator[str]:
    yield printable(f"   {container.get('name')}:")
    yield _field(4, "Image", container.get("image"))
    ports = container.get("ports") or []
    for title, key in (("Port", "containerPort"), ("Host Port", "hostPort")):
        numbers = ", ".join(f"{port.get(key, 0)}/{port.get('protocol', 'TCP')}" for port in ports)
        yield _field(4, f"{title}s" if len(ports) > 1 else title, numbers)
    for key in ("command", "args"):
        if words := container.get(key):
            yield from _section(4, key.title(), [printable(f"      {word}") for word in words])
    for key in ("limits", "requests"):
        if amounts := value_at(container, f"resources.{key}"):
            yield from _section(4, key.title(), [_field(6, name, amounts[name]) for name in sorted(amounts)])
    for key in ("liveness", "readiness", "startup"):
        if probe := container.get(f"{key}Probe"):
            yield _field(4, key.title(), probe)
    variables = container.get("env") or ()
    values = [_field(6, each.get("name"), each.get("valueFrom") or each.get("value"), "") for each in variables]
    yield from _section(4, "Environment", values)
    yield from _section(4, "Mounts", [_mount(each) for each in container.get("volumeMounts") or ()])


def _mount(mount: Json) -> str:
    return printable(
        f"      {mount.get('mountPath')} from {mount.get('name')} ({'ro' if mount.get('readOnly') else 'rw'})"
    )


def _unnamed(item: Json) -> Json:
    return {key: value for key, value in item.items() if key != "name"}


def _field(indent: int, title: object, value: Any, empty: str = _NONE) -> str:
    text = (value if isinstance(value, str) else json.dumps(value, sort_keys=True)) if value else empty
    return f"{' ' * indent}{printable(str(title))}:\t{printable(text)}"


def _section(indent: int, title: str, lines: list[str]) -> list[str]:
    return [f"{' ' * indent}{title}:", *lines] if lines else [_field(indent, title, None)]


def _pairs(title: str, pairs: Mapping[str, str] | None, joint: str = "=") -> list[str]:
    first, *rest = [f"{key}{joint}{value}" for key, value in sorted((pairs or {}).items())] or [""]
    return [_field(2, title, first), *(f"\t{printable(text)}" for text in rest)]
