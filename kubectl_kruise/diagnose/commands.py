"""Command lines for remedies. Every word is quoted, so that they can be pasted whatever the cluster holds."""

import json
import shlex
from collections.abc import Sequence

from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import MADE_UP_UID, Object
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import View

_MOST_NAMES = 10


def kubectl(namespace: str, *words: str) -> str:
    return shlex.join(["kubectl", *words, *(("-n", namespace) if namespace else ())])


def kruise(workload: Managed, verb: str, *flags: str) -> str:
    return kubectl(workload.namespace, "kruise", *verb.split(), repr(workload), *flags)


def on(items: Sequence[Object], verb: str, *flags: str) -> str:
    """One kubectl verb on the first few of these objects, which share a kind and a namespace."""
    resource = items[0].resource
    kind = resource.full_name if "." in resource.group else resource.kind.lower()
    kind = {"persistentvolumeclaim": "pvc", "persistentvolume": "pv"}.get(kind, kind)
    return kubectl(items[0].namespace, verb, kind, *(item.name for item in items[:_MOST_NAMES]), *flags)


def named_by(items: Sequence[View]) -> Sequence[View]:
    """Those of the objects that `on` names."""
    return items[:_MOST_NAMES]


def compact(body: object) -> str:
    return json.dumps(body, separators=(",", ":"))


def patch(items: Sequence[Object], body: Json) -> str:
    return on(items, "patch", "--type=merge", "-p", compact(body))


def set_field(workload: Managed, path: str, value: object) -> str:
    *parents, last = path.split(".")
    body: Json = {last: value}
    for key in reversed(parents):
        body = {key: body}
    return patch([workload], body)


def strategy_field(workload: Managed, name: str) -> str:
    """The path of a field of the update strategy that is set, or empty. Kinds and versions nest it differently."""
    strategy = workload.spec.get("updateStrategy") or {}
    if (strategy.get("rollingUpdate") or {}).get(name):
        return f"spec.updateStrategy.rollingUpdate.{name}"
    return f"spec.updateStrategy.{name}" if strategy.get(name) else ""


def describe(item: Object, purpose: str = "See its events") -> Command:
    return Command(purpose, on([item], "describe"))


def see_change(workload: Managed) -> Command:
    return Command("See what changed in the template", kruise(workload, "history diff"))


def remove_finalizer(item: Object, name: str) -> str:
    """Tied to the UID and the position, so that it can remove no other finalizer and touch no successor."""
    path = f"/metadata/finalizers/{item.finalizers.index(name)}"
    operations = [
        *([] if item.uid.startswith(MADE_UP_UID) else [{"op": "test", "path": "/metadata/uid", "value": item.uid}]),
        {"op": "test", "path": path, "value": name},
        {"op": "remove", "path": path},
    ]
    return on([item], "patch", "--type=json", "-p", compact(operations))


def pause(workload: Managed, rolling_path: str, *, is_paused: bool) -> list[Command]:
    return [] if is_paused else [Command("Pause the update", set_field(workload, f"{rolling_path}.paused", True))]
