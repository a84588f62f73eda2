"""What a change to a SidecarSet does to running pods. It recreates none, and deletes no PVC."""

from dataclasses import dataclass
from typing import NamedTuple

from kubectl_kruise.model.identity import Identity


class SidecarsOfWorkload(NamedTuple):
    # The pod itself, if it has no controller.
    workload: Identity
    restarted: list[str]
    # The pods that stay as they are and so lack the change, by the reason.
    kept: dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class SidecarForecast:
    subject: Identity
    is_new: bool
    workloads: list[SidecarsOfWorkload]
    notes: list[str]

    @property
    def restarted(self) -> int:
        return sum(len(each.restarted) for each in self.workloads)

    @property
    def kept(self) -> int:
        return sum(len(pods) for each in self.workloads for pods in each.kept.values())
