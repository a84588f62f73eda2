"""Names from the cluster and the kubeconfig, for completion. Whatever cannot be had quickly and quietly is left out."""

import os
import signal
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from kubectl_kruise.cli.completion.line import PartialLine
from kubectl_kruise.cli.session import Session
from kubectl_kruise.common.errors import UserError

if TYPE_CHECKING:
    from kubectl_kruise.model.managed import Managed
    from kubectl_kruise.model.resources import Json, Resource

_PATIENCE_SECONDS = 3
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"


def kubeconfig_entries(session: Session, flag: str) -> list[str]:
    from kubectl_kruise.kube.kubeconfig_files import load_kubeconfig

    config = load_kubeconfig(session.flags.kubeconfig)
    return sorted({"--context": config.contexts, "--cluster": config.clusters, "--user": config.users}[flag])


def namespaces(session: Session) -> list[str]:
    from kubectl_kruise.model.resources import NAMESPACES

    return _quietly(session, lambda: _names(session, NAMESPACES))


def targets(line: PartialLine, word: str, *, several: bool) -> list[str]:
    from kubectl_kruise.kinds.registry import KINDS
    from kubectl_kruise.model.resources import PODS

    def names_of(kind: "type[Managed]", prefix: str = "") -> list[str]:
        found = _quietly(line.session, lambda: _names(line.session, kind.resource))
        return [prefix + name for name in found if not (several and (kind, name) in named)]

    takes_pods = line.context.command.name == "timeline"
    if takes_pods and line.operands == ["pod"]:
        return _quietly(line.session, lambda: _names(line.session, PODS))
    if takes_pods and word.startswith("pod/") and not line.operands:
        return [f"pod/{name}" for name in pods(line)]
    named = workloads_in(line.operands)
    if line.operands and (kind := _kind(line.operands[0])):
        return names_of(kind) if several or not named else []
    if named and not several:
        return []
    spelling, slash, _ = word.partition("/")
    if slash:
        return names_of(kind, f"{spelling}/") if (kind := _kind(spelling)) else []
    explains = line.context.command.name in ("status", "dump", "timeline")
    kinds = [kind.view for kind in (KINDS.explained if explains else KINDS.planned)]
    spellings = [kind.kind_name() for kind in kinds if kind.kind_name().startswith(word)]
    spellings += ["pod"] if takes_pods and "pod".startswith(word) else []
    spellings = spellings or [alias for kind in kinds for alias in KINDS.entry_of(kind).names]
    return [*names_of(kinds[0]), *(f"{spelling}/" for spelling in spellings)]


def pods(line: PartialLine) -> list[str]:
    from kubectl_kruise.model.resources import PODS

    def look_up() -> Iterable[str]:
        if not workloads_in(line.operands):
            return _names(line.session, PODS)
        selectors = [str(workload.selector) for workload in _workloads(line) if hasattr(workload, "selector")]
        return [name for selector in selectors for name in _names(line.session, PODS, selector)]

    return _quietly(line.session, look_up)


def containers(line: PartialLine) -> list[str]:
    from kubectl_kruise.model.resources import PODS

    def look_up() -> Iterable[str]:
        holders: list[Json] = [workload.template for workload in _workloads(line) if hasattr(workload, "template")]
        if not holders and line.operands:
            name = line.operands[0].removeprefix("pod/")
            holders = [line.session.client.get(PODS, line.session.namespace, name) or {}]
        specs = [holder.get("spec", {}) for holder in holders]
        return [
            each["name"] for spec in specs for key in ("containers", "initContainers") for each in spec.get(key, ())
        ]

    return _quietly(line.session, look_up)


def workloads_in(operands: Sequence[str]) -> "list[tuple[type[Managed], str]]":
    from kubectl_kruise.kinds.registry import KINDS

    words = [word for word in operands if "=" not in word]
    if words and (kind := _kind(words[0])):
        return [(kind, name) for name in words[1:]]
    parts = [word.rpartition("/") for word in words]
    return [
        (kind, name) for spelling, _, name in parts if (kind := _kind(spelling) if spelling else next(iter(KINDS)).view)
    ]


def _kind(spelling: str) -> "type[Managed] | None":
    from kubectl_kruise.kind_api.selection import kind_named
    from kubectl_kruise.kinds.registry import KINDS

    try:
        return kind_named(spelling, KINDS.explained, KINDS)
    except UserError:
        return None


def _workloads(line: PartialLine) -> "list[Managed]":
    from kubectl_kruise.kinds.registry import KINDS
    from kubectl_kruise.source.reader import Reader

    reader = Reader(line.session.client, KINDS)
    found = (reader.get(kind, line.session.namespace, name) for kind, name in workloads_in(line.operands))
    return [workload for workload in found if workload]


def _names(session: Session, resource: "Resource", selector: str = "") -> list[str]:
    from kubectl_kruise.kube.discovery import locate

    served = locate(session.client, resource)
    if served is None:
        return []
    path = served.resource.path(session.namespace)
    listing = session.client.request("GET", path, query={"labelSelector": selector}, accept=_METADATA_ONLY)
    return [item["metadata"]["name"] for item in listing.get("items") or ()]


def _quietly(session: Session, look_up: Callable[[], Iterable[str]]) -> list[str]:
    """Looks up in a child with no terminal, so that a credential plugin can neither prompt nor outlast the wait."""
    import select

    if not hasattr(os, "fork"):
        return []
    patience = session.flags.request_timeout or _PATIENCE_SECONDS
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        _answer_and_exit(writing, look_up)
    os.close(writing)
    with os.fdopen(reading, encoding="utf-8") as pipe:
        try:
            has_answered = select.select([pipe], [], [], patience)[0]
            return sorted(set(pipe.read().split("\0")) - {""}) if has_answered else []
        finally:
            for stop in (os.killpg, os.kill):
                with suppress(OSError):
                    stop(child, signal.SIGTERM)
            os.waitpid(child, 0)


def _answer_and_exit(descriptor: int, look_up: Callable[[], Iterable[str]]) -> NoReturn:
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(nowhere, standard)
        with os.fdopen(descriptor, "w", encoding="utf-8") as pipe:
            pipe.write("\0".join(look_up()))
    finally:
        os._exit(0)
