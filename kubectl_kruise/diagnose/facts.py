"""All that a check may look at for one workload."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.namespace import terminating_namespace
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import View
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action, Verb
from kubectl_kruise.planner.in_place.qualify import Obstacle, Routes
from kubectl_kruise.planner.plan import Cause, Plan, ReplicaStatus, Wait
from kubectl_kruise.planner.upkeep import corruption

_Question = TypeVar("_Question", bound=Callable[..., Any])


def remembered(question: _Question) -> _Question:
    """For a function of `Facts` that many checks ask of every pod. Its answer is shared, so it must not be changed."""

    @wraps(question)
    def answer(facts: "Facts", *subject: Hashable) -> Any:
        key = question, *subject
        if key not in facts.answers:
            facts.answers[key] = question(facts, *subject)
        return facts.answers[key]

    return cast("_Question", answer)


class Facts:
    def __init__(self, cluster: ClusterFacts, plan: Plan) -> None:
        self.cluster = cluster
        self.snapshot = cluster.snapshot
        self.plan = plan
        self.workload = plan.workload
        self.kind = cluster.context.kinds.of(plan.workload)
        self.answers: dict[Hashable, Any] = {}

    def waits(self, *causes: Cause) -> list[Wait]:
        return [wait for wait in self.plan.waits if wait.cause in causes]

    def actors(self, view: type[View]) -> list[View]:
        """The objects of this kind that act on it."""
        return [each for each in self.cluster.actors.get(self.workload, ()) if isinstance(each, view)]

    def owner_of(self, part: Part, container: str = "") -> Owner | None:
        """Who sets this part of it, if not the user. A container that nobody injects belongs to the template."""
        owner = next(filter(None, (each.owner_of(self, part, container) for each in self.cluster.influences)), None)
        return self.owner_of(Part.TEMPLATE) if owner is None and part is Part.CONTAINER else owner

    @cached_property
    def owned(self) -> list[Pod]:
        """Every pod that it controls, terminating and finished ones too, by name."""
        pods = {
            *self.snapshot.controlled_by(Pod, self.workload),
            *(self.plan.replica_status.pods if self.plan.replica_status else ()),
        }
        return sorted(pods, key=lambda pod: pod.name)

    @cached_property
    def pvcs(self) -> list[PVC]:
        found = self.workload.pvcs(self.snapshot) if isinstance(self.workload, Workload) else []
        return sorted(found, key=lambda pvc: pvc.name)

    @property
    def has_pvcs_at_stake(self) -> bool:
        """Whether recreating its pods would delete PVCs."""
        return bool(self.pvcs) and isinstance(self.workload, Workload) and self.workload.loses_pvcs_by_recreation

    def pvcs_of(self, pods: Iterable[Pod]) -> list[PVC]:
        """Those of its own PVCs that these pods mount."""
        own = self._pvcs_by_name
        return list({name: own[name] for pod in pods for name in pod.pvc_names if name in own}.values())

    @cached_property
    def _pvcs_by_name(self) -> dict[str, PVC]:
        return {pvc.name: pvc for pvc in self.pvcs}

    @cached_property
    def pod_actions(self) -> list[Action]:
        """The writes to pods that a controller owes."""
        actions = self.plan.actions if self.cluster.knows(Pod) else []
        return [action for action in actions if isinstance(action.target, Pod)]

    @cached_property
    def missing_pods(self) -> int:
        """How many are due to be created. A read-only kind's plan has no writes, so its pods are counted instead."""
        if self.workload.is_native and self.plan.replica_status and self.cluster.knows(Pod):
            return max(self.plan.replica_status.desired - len(self.plan.replica_status.pods), 0)
        return sum(action.verb is Verb.CREATE for action in self.pod_actions)

    @property
    def lacks_pods(self) -> bool:
        return self.missing_pods > 0

    @property
    def has_no_pod_available(self) -> bool:
        status = self.plan.replica_status
        return bool(status and status.desired and not status.available) and self.cluster.knows(Pod)

    @property
    def is_being_deleted(self) -> bool:
        """By itself, or with its namespace."""
        return self.workload.is_deleting or terminating_namespace(self.workload.namespace, self.snapshot) is not None

    @property
    def is_owed_work(self) -> bool:
        return not self.is_being_deleted and (bool(self.pod_actions) or not self.workload.is_observed)

    @cached_property
    def spec_changed_at(self) -> float:
        entries = self.workload.metadata.get("managedFields") or ()
        times = (parse_time(entry.get("time")) for entry in entries if "f:spec" in (entry.get("fieldsV1") or ()))
        return max(filter(None, (self.workload.created_at, *times)), default=0)

    @cached_property
    def moved_at(self) -> float:
        """When its spec last changed, or one of its pods last made a step."""
        return max([self.spec_changed_at, *map(last_step_at, self.owned)])

    @property
    def is_quiet(self) -> bool:
        return self.cluster.is_overdue(self.moved_at)


class WorkloadFacts(Facts):
    """Of a workload that runs pods, and whose spec the planner could read."""

    workload: Workload

    def __init__(self, cluster: ClusterFacts, plan: Plan, replica_status: ReplicaStatus) -> None:
        super().__init__(cluster, plan)
        self.replica_status = replica_status
        self.history = replica_status.history

    @cached_property
    def members(self) -> frozenset[Pod]:
        return frozenset(self.replica_status.pods)

    @cached_property
    def old(self) -> list[Pod]:
        return [pod for pod in self.replica_status.pods if pod.name not in self.replica_status.updated]

    @cached_property
    def obstacles(self) -> dict[Pod, Obstacle]:
        """The old pods that cannot be updated in place."""
        return Routes(self.workload, self.history, self.cluster.context.manager).obstacles(self.old)

    @cached_property
    def unavailable(self) -> list[Pod]:
        return [pod for pod in self.replica_status.pods if pod.name not in self.replica_status.available]

    @cached_property
    def has_new_pods_down(self) -> bool:
        return not self.replica_status.updated <= self.replica_status.available

    @property
    def has_updates_due(self) -> bool:
        return bool(self.old) and len(self.replica_status.updated) < self.replica_status.expected_updated


def facts_of(cluster: ClusterFacts, item: Managed) -> Facts:
    cluster = cluster.in_namespace(item.namespace)
    planned = plan(item, cluster.snapshot, cluster.context)
    if planned.replica_status and isinstance(item, Workload):
        return WorkloadFacts(cluster, planned, planned.replica_status)
    return Facts(cluster, planned)


def update_started_at(pod: Pod) -> float | None:
    state = None if corruption(pod) else pod.in_place.state
    return state.started_at if state else None


def last_step_at(pod: Pod) -> float:
    asked_to_go = pod.deleted_at and pod.deleted_at - (pod.metadata.get("deletionGracePeriodSeconds") or 0)
    ready_at = pod.condition_since("Ready") if pod.has_ready_condition else None
    return max(
        filter(None, (pod.created_at, asked_to_go, ready_at, pod.state_since, update_started_at(pod))), default=0
    )
