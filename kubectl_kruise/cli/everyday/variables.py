"""The parts of `set env` that read ConfigMaps and Secrets."""

import base64
from collections.abc import Iterator

from kubectl_kruise.cli.everyday.runner import Run
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import printable
from kubectl_kruise.edits.containers import matching, variables_from, variables_of
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import Json, Resource


class _ConfigMap(Object):
    resource = Resource("", "v1", "configmaps", "ConfigMap")


class _Secret(Object):
    resource = Resource("", "v1", "secrets", "Secret")


_SPELLINGS = dict.fromkeys(("configmap", "configmaps", "cm"), _ConfigMap) | {"secret": _Secret, "secrets": _Secret}
_KEY_REFERENCES = {"configMapKeyRef": _ConfigMap, "secretKeyRef": _Secret}


def imported(run: Run) -> list[Json]:
    """The variables that --from and --keys ask for."""
    source = run.line.value("--from")
    keys = [key for value in run.line.values("--keys") for key in value.split(",")]
    if not source:
        if keys:
            raise UserError("when specifying --keys, a configmap or secret must be provided with --from")
        return []
    spelling, _, name = source.partition("/")
    if spelling.lower() not in _SPELLINGS or not name:
        raise UserError("unsupported resource specified in --from", remedy="write configmap/NAME or secret/NAME")
    if run.is_local:
        raise UserError("--from has to read the cluster", remedy="use --dry-run=client in place of --local")
    return variables_from(run.get(_SPELLINGS[spelling.lower()], name), keys)


def listing(run: Run, item: Json, pattern: str) -> Iterator[str]:
    for container in matching(item, pattern):
        yield printable(f"# {item['kind']} {item['metadata']['name']}, container {container['name']}")
        for variable in variables_of(container):
            source = variable.get("valueFrom")
            value = _resolved(run, item, source) if source else variable.get("value", "")
            name = variable["name"]
            yield printable(f"# {name} from {_described(source)}" if value is None else f"{name}={value}")


def _resolved(run: Run, item: Json, source: Json) -> str | None:
    """None if it was not asked for, or only a pod could tell."""
    if run.is_local or not run.line.is_on("--resolve"):
        return None
    for field, view in _KEY_REFERENCES.items():
        if reference := value_at(source, field):
            with run.attempt():
                holder = run.get(view, reference.get("name", ""), item["metadata"]["namespace"])
                value: str | None = (holder.get("data") or {}).get(reference.get("key"))
                if value is None:
                    raise UserError(f"{_described(source)} does not exist")
                return base64.b64decode(value).decode(errors="backslashreplace") if view is _Secret else value
    return None


def _described(source: Json | None) -> str:
    for field, view in _KEY_REFERENCES.items():
        if reference := value_at(source, field):
            return f"{view.kind_name()} {value_at(reference, 'name')}, key {value_at(reference, 'key')}"
    if path := value_at(source, "fieldRef.fieldPath"):
        return f"field path {path}"
    return f"resource field {value_at(source, 'resourceFieldRef.resource')}"
