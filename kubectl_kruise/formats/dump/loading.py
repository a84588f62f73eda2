"""The documents of a dump, or of `kubectl get -o yaml`, as a snapshot."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.formats.dump.hand_made import as_stored, missing_members, with_uids
from kubectl_kruise.formats.dump.header import Header
from kubectl_kruise.formats.dump.rules import Rules
from kubectl_kruise.formats.dump.shapes import check_shape
from kubectl_kruise.formats.manager_deployment import manager_run_by
from kubectl_kruise.formats.manifests import objects_in
from kubectl_kruise.formats.spelling import check_spelling, type_key
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.unknown import NotInFile
from kubectl_kruise.model.upstream import KRUISE_MANAGER, KRUISE_ROLLOUT, ControllerDeployment
from kubectl_kruise.model.workload import Workload

_SAVE_AGAIN = "correct it, or save the file again with 'kubectl kruise dump'"
_ABSENT = NotInFile("the file holds none")
_PARTIAL = NotInFile("the file was not written by 'kubectl kruise dump', so it may hold only some")


class Dump(NamedTuple):
    kinds: Registry
    snapshot: Snapshot
    # None for a file that `dump` did not write.
    header: Header | None
    newest_time: float
    # The UIDs of the workloads that were saved without their UID or their status.
    hand_made: frozenset[str] = frozenset()
    # The kinds of which some were ignored, for lack of a status.
    statusless: frozenset[type[Object]] = frozenset()
    # The kinds and names of those whose namespace the file does not give.
    unplaced: frozenset[tuple[type[Object], str]] = frozenset()
    # The incidental kinds that nothing called for.
    passed_over: frozenset[type[Object]] = frozenset()

    @property
    def now(self) -> float:
        return self.header.time if self.header else self.newest_time or time.time()

    @property
    def manager(self) -> Manager:
        if self.header:
            return self.header.manager
        found = [each for each in self.snapshot.all(ControllerDeployment) if each.name == KRUISE_MANAGER.deployment]
        found.sort(key=lambda each: each.namespace != KRUISE_MANAGER.namespace)
        return manager_run_by(found[0]) if found else Manager()

    def unknown(self, views: Iterable[type[Object]], manager: Manager) -> dict[type[Object], str]:
        """Why, for each of these kinds, an object's absence from the file proves nothing."""
        reasons = {view: self._doubt(view, manager) for view in views}
        return {view: reason for view, reason in reasons.items() if reason}

    def restore(self, selected: list[Managed], manager: Manager) -> list[Managed]:
        """Those that were saved by hand become as the cluster has them, and what they lack becomes unknown."""
        restored: list[Managed] = []
        for workload in selected:
            if isinstance(workload, Workload) and workload.uid in self.hand_made:
                for view in missing_members(workload, self.snapshot):
                    self.snapshot.unknown.setdefault(view, f"{_ABSENT} of {workload}")
                self.snapshot.put(stored := as_stored(workload, self.snapshot, manager))
                restored.append(stored)
            else:
                restored.append(workload)
        return restored

    def _doubt(self, view: type[Object], manager: Manager) -> str:
        if view in self.statusless:
            return "the file holds them without their status"
        name = view.resource.full_name
        if self.header and (name in self.header.unknown or name in self.header.read):
            return self.header.unknown.get(name, "")
        if (issubclass(view, Managed) and view is not UnavailableBudget) or view in self.passed_over:
            return ""
        if view is DisruptionBudget and not any(node.is_cordoned for node in self.snapshot.all(Node)):
            return ""
        workloads = [each for each in self.snapshot if isinstance(each, Managed)]
        is_needed = any(view in self.kinds.of(kind).needs(manager) for kind in {type(each) for each in workloads})
        if self.snapshot.all(view):
            return "" if is_needed else _PARTIAL
        return "" if is_needed and self._can_do_without(view, workloads) else _ABSENT

    def _can_do_without(self, view: type[Object], managed: list[Managed]) -> bool:
        """Whether what the file does hold agrees with there being none of this kind."""
        workloads = [each for each in managed if isinstance(each, Workload)]
        pods = [pod for workload in workloads for pod in self.snapshot.owned_by(Pod, workload)]
        has_pods = any(each.status.get(key) for each in workloads for key in ("replicas", "currentNumberScheduled"))
        if view is Pod:
            return not has_pods
        if view is Revision:
            return not (any(each.stated_update_revision for each in workloads) or any(p.revision_label for p in pods))
        if view is PVC:
            has_templates = any(each.spec.get("volumeClaimTemplates") and each.status for each in workloads)
            return not (has_templates or any(pod.pvc_names for pod in pods))
        return False


def load_dump(
    documents: list[Any], source: str, kinds: Registry, views: Collection[type[Object]], selection: Selection
) -> Dump:
    """Objects of other kinds than `views` are ignored, and one that names no namespace is in the selected one.

    Raises UserError, naming the file, object and field.
    """
    header = _header(documents, source)
    by_kind: dict[tuple[str, str], list[type[Object]]] = {}
    objects = objects_in(documents, source)
    rules, present = Rules(kinds), {type_key(raw["apiVersion"], raw["kind"]) for raw in objects}
    incidental = {each.view for each in rules.declared if each.is_incidental}
    whole = header.coverage.kinds if header and header.coverage else ()
    incidental = {view for view in incidental if view.resource.full_name not in whole}
    held = (kind.view for kind in kinds if type_key(kind.view.resource.api_version, kind.view.resource.kind) in present)
    roots = {*held} - (incidental - {*selection.kinds})
    passed_over = frozenset(incidental - {*selection.kinds, *_related_to(roots, kinds)})
    for view in (each for each in views if each not in passed_over):
        by_kind.setdefault(type_key(view.resource.api_version, view.resource.kind), []).append(view)
    items: dict[tuple[type[Object], str, str], Object] = {}
    unplaced = set()
    namespace, newest_time = selection.namespace or _only_namespace(objects) or "default", 0.0
    for number, raw in enumerate(objects, 1):
        for view in by_kind.get(type_key(raw["apiVersion"], raw["kind"]), ()):
            if view is ControllerDeployment and not _is_official(raw):
                continue
            if view.resource.namespaced and not header and raw["metadata"].get("namespace") in (None, ""):
                raw["metadata"]["namespace"] = namespace
                unplaced.add((view, str(raw["metadata"].get("name"))))
            with _blaming(f"{source}: {_described(raw, number)}"):
                check_spelling(raw, view.resource)
                newest_time = max(newest_time, check_shape(raw, view.resource, rules.of(view).checked))
                if not view.resource.namespaced:
                    raw["metadata"].pop("namespace", None)
                item = view(raw)
                if items.setdefault((view, item.namespace, item.name), item) is not item:
                    raise InvalidField("metadata.name", "is in the file twice", remedy="remove one of the two")
    bare = [each for each in items.values() if not (each.uid and (header or each.status))]
    # It would look broken, though nothing is known of it.
    statusless = {each for each in bare if isinstance(each, Pod | PVC | Node) and not each.status}
    snapshot = Snapshot(with_uids([each for each in items.values() if each not in statusless], rules))
    hand_made = frozenset(each.metadata["uid"] for each in bare if isinstance(each, Workload))
    return Dump(
        kinds,
        snapshot,
        header,
        newest_time,
        hand_made,
        frozenset(map(type, statusless)),
        frozenset(unplaced),
        passed_over,
    )


def _related_to(views: Collection[type[Object]], kinds: Registry) -> set[type[Object]]:
    """Directly, or through one another."""
    found = {each.view for kind in kinds if kind.view in views for each in kind.related}
    return found if found <= {*views} else _related_to({*views, *found}, kinds)


def _only_namespace(objects: list[Json]) -> str | None:
    members = (raw for raw in objects if raw["kind"] in (Pod.resource.kind, Revision.resource.kind, PVC.resource.kind))
    names = {name for raw in members if isinstance(name := raw["metadata"].get("namespace"), str) and name}
    return names.pop() if len(names) == 1 else None


def _header(documents: list[Any], source: str) -> Header | None:
    with _blaming(source):
        lists = (each for each in documents if isinstance(each, dict) and each.get("kind") == "List")
        headers = [header for header in map(Header.of, lists) if header]
    if len(headers) > 1:
        # Each has its own time and its own masks.
        raise UserError(f"{source}: holds {len(headers)} dumps", remedy="give one at a time, or make one with -A")
    return headers[0] if headers else None


def _is_official(deployment: Json) -> bool:
    return deployment["metadata"].get("name") in (KRUISE_MANAGER.deployment, KRUISE_ROLLOUT.deployment)


def _described(raw: Json, number: int) -> str:
    kind, name, namespace = raw["kind"].lower(), raw["metadata"].get("name"), raw["metadata"].get("namespace")
    if not (name and isinstance(name, str)):
        return f"object {number} (a {kind})"
    return f"{kind}/{name}" + (f" in namespace {namespace}" if namespace and isinstance(namespace, str) else "")


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidField as error:
        raise UserError(f"{place}: {error.message}", remedy=error.remedy or _SAVE_AGAIN) from error
