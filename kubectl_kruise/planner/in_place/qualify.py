"""Whether the difference between two revisions can be applied to a running pod."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import merge_diff
from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION, ContainerChanges, InPlaceChange
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import IN_PLACE_GATE, Pod
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import PVCS_HASH_ANNOTATION, Revision
from kubectl_kruise.model.template import FieldPath, canonical_template, differences, format_path
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.in_place.metadata_env import metadata_variables
from kubectl_kruise.planner.plan import History

RESIZE_GATE = "InPlaceWorkloadVerticalScaling"
_RESIZABLE = ("cpu", "memory")


class Unseen(Enum):
    """What an obstacle rests on not having seen. It may be late, or unread."""

    REVISION = auto()
    DAEMON_REPORT = auto()
    RESIZE_GATE = auto()


class Obstacle(NamedTuple):
    reason: str
    # The fields that differ and cannot be changed in place, as paths in the workload.
    paths: tuple[str, ...] = ()
    unseen: Unseen | None = None
    # Why the pod waits for kruise-daemon, and is not recreated.
    why_kept: str = ""

    def __str__(self) -> str:
        return f"{self.reason} ({some_of(self.paths)})" if self.paths else self.reason


class Routes:
    """How each pod can get to one target revision. Revisions are compared once, however many pods run them."""

    def __init__(self, workload: Workload, history: History, manager: Manager, target: Revision | None = None) -> None:
        """The target is the update revision, unless another is given."""
        self._workload = workload
        self._target = target or history.update
        self._policy = workload.update_policy
        self._manager = manager
        self._revisions = {workload.revision_key(revision): revision for revision in history.revisions}
        self._known: dict[str, InPlaceChange | Obstacle] = {}

    def of(self, pod: Pod) -> InPlaceChange | Obstacle:
        key = self._workload.pod_revision_key(pod)
        if key not in self._known:
            self._known[key] = self._from(self._revisions.get(key))
        route = self._known[key]
        if isinstance(route, InPlaceChange) and self._workload.in_place_needs_gate and not pod.has_gate(IN_PLACE_GATE):
            return Obstacle(f"it was created without the {IN_PLACE_GATE} gate")
        if isinstance(route, InPlaceChange) and route.containers.metadata and RUNTIME_ANNOTATION not in pod.annotations:
            # Only kruise-daemon restarts a container for its env, and it writes this annotation wherever it runs.
            paths = {
                f"spec.template.metadata.{section}[{key}]"
                for maps in route.containers.metadata.values()
                for section, values in maps.items()
                for key in values
            }
            reason = "its env reads changed metadata, and no kruise-daemon reports on it"
            return Obstacle(reason, tuple(sorted(paths)), Unseen.DAEMON_REPORT, self._why_kept(pod))
        return route

    def obstacles(self, pods: Iterable[Pod]) -> dict[Pod, Obstacle]:
        """Those of the pods that cannot get there in place, less those that wait for kruise-daemon."""
        return {pod: route for pod in pods if isinstance(route := self.of(pod), Obstacle) and not route.why_kept}

    def _why_kept(self, pod: Pod) -> str:
        """kruise-manager would update it in place and wait, so recreating it must cost nothing and be the only way."""
        if self._policy is UpdatePolicy.IN_PLACE_ONLY:
            return "the policy is InPlaceOnly"
        if may_lose_pvc(self._workload, pod):
            return "a PVC may be deleted with it"
        return "" if self._manager.is_daemon_absent else "kruise-daemon may be installed"

    def _from(self, source: Revision | None) -> InPlaceChange | Obstacle:
        if source is None or source.template is None or self._target.template is None:
            return Obstacle("its revision is gone", unseen=Unseen.REVISION)
        try:
            old, new = (canonical_template(each.template, self._manager.version) for each in (source, self._target))
        except InvalidField:
            return Obstacle("its revision cannot be read")
        changed = [path for path in differences(old, new) if path[0] != "metadata"]
        if self._policy is UpdatePolicy.RECREATE:
            return Obstacle(self._workload.recreation_reason, _in_workload(differences(old, new)))
        beyond_images = [path for path in changed if not _is_image(path)]
        keeps_qos = _qos(old["spec"]) == _qos(new["spec"])
        beyond_resizes = [path for path in beyond_images if not (keeps_qos and _is_resize(path, old, new))]
        if stray := beyond_resizes if self._manager.has(RESIZE_GATE) else beyond_images:
            unseen = Unseen.RESIZE_GATE if not beyond_resizes and self._manager.has_unread(RESIZE_GATE) else None
            return Obstacle("a field changed that cannot be updated in place", _in_workload(stray), unseen)
        if self._pvc_templates_differ(source):
            return Obstacle("the PVC templates changed", ("spec.volumeClaimTemplates",))
        name = self._workload.name_for(self._target)
        change = InPlaceChange(
            name, _container_changes(changed, new), _metadata_patch(old["metadata"], new["metadata"])
        )
        return _with_env_restarts(change, old, new) if self._manager.has("InPlaceUpdateEnvFromMetadata") else change

    def _pvc_templates_differ(self, source: Revision) -> bool:
        hashes = {each.annotations.get(PVCS_HASH_ANNOTATION) for each in (source, self._target)}
        is_checked = self._manager.has("RecreatePodWhenChangeVCTInCloneSetGate")
        return is_checked and self._policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE and len(hashes - {None}) == 2


def may_lose_pvc(workload: Workload, pod: Pod) -> bool:
    """Whether recreating the pod could delete a PVC. Only those that a StatefulSet made for it are known to stay."""
    if workload.spec.get("volumeClaimTemplates") and workload.loses_pvcs_by_recreation:
        return True
    return any("ephemeral" in volume for volume in pod.spec.get("volumes") or ()) or any(
        workload.loses_pvcs_by_recreation or not name.endswith(f"-{pod.name}") for name in pod.pvc_names
    )


def _in_workload(paths: list[FieldPath]) -> tuple[str, ...]:
    return tuple(f"spec.template.{format_path(path)}" for path in paths)


def _is_image(path: FieldPath) -> bool:
    return path[:2] == ("spec", "containers") and path[3:] == ("image",)


def _is_resize(path: FieldPath, *templates: Json) -> bool:
    match path:
        case ("spec", "containers", int(position), "resources", "limits" | "requests" as bound, name) if (
            name in _RESIZABLE
        ):
            return all(name in each["spec"]["containers"][position]["resources"].get(bound, ()) for each in templates)
    return False


def _qos(spec: Json) -> str:
    pairs = []
    for container in (*(spec.get("containers") or ()), *spec.get("initContainers", ())):
        limits, requests = (container["resources"].get(bound, {}) for bound in ("limits", "requests"))
        for name in _RESIZABLE:
            limit = parse_quantity(limits.get(name, 0))
            pairs.append((limit, parse_quantity(requests[name]) if name in requests else limit))
    if not any(limit or request for limit, request in pairs):
        return "BestEffort"
    return "Guaranteed" if all(limit and limit == request for limit, request in pairs) else "Burstable"


def _container_changes(paths: list[FieldPath], new: Json) -> ContainerChanges:
    images: dict[str, str] = {}
    resources: dict[str, Json] = {}
    for path in paths:
        container = new["spec"]["containers"][path[2]]
        if _is_image(path):
            images[container["name"]] = container.get("image", "")
        else:
            bound, name = map(str, path[4:])
            amount = container["resources"][bound][name]
            resources.setdefault(container["name"], {}).setdefault(bound, {})[name] = amount
    return ContainerChanges(images=images, resources=resources)


def _metadata_patch(old: Json, new: Json) -> Json:
    # One null per removed key: a null for the whole map would also wipe what others have put on the pod.
    patch: Json = {key: merge_diff(old.get(key, {}), new.get(key, {})) for key in ("labels", "annotations")}
    before, after = old.get("finalizers", []), new.get("finalizers", [])
    patch["finalizers"] = [name for name in after if name not in before]
    patch["$deleteFromPrimitiveList/finalizers"] = [name for name in before if name not in after]
    return {key: value for key, value in patch.items() if value}


def _with_env_restarts(change: InPlaceChange, old: Json, new: Json) -> InPlaceChange:
    """Move the metadata that a container's env reads out of the general patch, to go with that container's batch."""
    by_container: dict[str, Json] = {}
    moved = set()
    for container in new["spec"]["containers"]:
        for _, section, key in metadata_variables(container):
            value = change.metadata_patch.get(section, {}).get(key)
            if value is not None and section in old["metadata"]:
                by_container.setdefault(container["name"], {}).setdefault(section, {})[key] = value
                moved.add((section, key))
    rest = dict(change.metadata_patch)
    for section in {section for section, _ in moved}:
        rest[section] = {key: value for key, value in rest[section].items() if (section, key) not in moved}
    patch = {key: value for key, value in rest.items() if value}
    return replace(change, containers=replace(change.containers, metadata=by_container), metadata_patch=patch)
