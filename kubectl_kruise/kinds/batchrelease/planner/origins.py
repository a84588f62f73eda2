"""The templates that a workload's pods run, whether ControllerRevisions or ReplicaSets keep them."""

from typing import NamedTuple

from kubectl_kruise.kinds.batchrelease.planner.driver import active
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload


class Origin(NamedTuple):
    name: str
    number: int
    template: Json
    pods: int
    # Whether it holds the template that is in the workload's spec.
    is_present: bool


def keeper_of(workload: Managed) -> type[Object]:
    return Revision if isinstance(workload, Workload) else ReplicaSet


def pods_of(workload: Managed, snapshot: Snapshot) -> list[Pod]:
    owned = workload.pods(snapshot) if isinstance(workload, Deployment) else snapshot.controlled_by(Pod, workload)
    return active(owned)


def origins_of(workload: Managed, snapshot: Snapshot, manager: Manager) -> list[Origin]:
    pods = pods_of(workload, snapshot)
    if isinstance(workload, Workload):
        data = workload.revision_data(manager.version)
        return [
            Origin(
                each.name,
                each.number,
                each.template,
                sum(workload.is_at(pod, each) for pod in pods),
                each.holds(data, manager.version),
            )
            for each in snapshot.controlled_by(Revision, workload)
            if each.template
        ]
    template = Deployment(workload.raw).template
    return [
        Origin(
            each.name,
            each.number,
            each.template,
            sum(pod.controller_uid == each.uid for pod in pods),
            each.template == template,
        )
        for each in snapshot.controlled_by(ReplicaSet, workload)
    ]


def stable_origin(origins: list[Origin], stated: str) -> Origin | None:
    """The one that a status calls stable, or else the one that most of the old pods run."""
    older = (each for each in origins if not each.is_present and (each.pods or each.name == stated))
    return max(older, key=lambda each: (each.name == stated, each.pods, each.number), default=None)
