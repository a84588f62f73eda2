"""A forecast, as data. Pods and PVCs are named as they are today."""

from dataclasses import dataclass

from kubectl_kruise.applying.applier import Applier
from kubectl_kruise.kind_api.unknown import Harm, Unknown
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.plan import Wait, are_all_holds


@dataclass(frozen=True, slots=True)
class Wave:
    """Pods that are disturbed together, and how many are created before the next ones are."""

    in_place: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    created: int = 0


@dataclass(frozen=True, slots=True)
class Recreation:
    """Pods that are replaced for one reason."""

    pods: tuple[str, ...]
    reason: str
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Forecast:
    workload: Workload
    is_new: bool
    desired: int
    in_place: tuple[str, ...]
    recreations: tuple[Recreation, ...]
    # Deleted and not replaced.
    removed: tuple[str, ...]
    # Created, and not in place of another.
    added: int
    pvcs_deleted: tuple[PVC, ...]
    waves: tuple[Wave, ...]
    # How many pods are disturbed after the last of `waves`, in a rollout with too many to play one by one.
    pods_in_later_waves: int
    min_available: int
    # Where it stands still until something that is Terminating or has ended is gone.
    stalls_passed: tuple[Wait, ...]
    # Where it ends, if it does not simply finish.
    waits: tuple[Wait, ...]
    # What else would be destroyed, once the stall that ends the forecast is over.
    recreated_after_stall: int
    pvcs_deleted_after_stall: tuple[PVC, ...]
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    unknowns: tuple[Unknown, ...] = ()
    applier: Applier | None = None

    @property
    def harms(self) -> frozenset[Harm]:
        found = {Harm.DATA_LOSS: self.loses_data, Harm.RECREATE: self.recreates_pods}
        return frozenset(harm for harm, is_found in found.items() if is_found)

    @property
    def recreated(self) -> list[str]:
        return sorted(pod for recreation in self.recreations for pod in recreation.pods)

    @property
    def recreate_causes(self) -> list[str]:
        return list(dict.fromkeys(path for recreation in self.recreations for path in recreation.paths))

    @property
    def recreates_pods(self) -> bool:
        return bool(self.recreations or self.recreated_after_stall)

    @property
    def pvcs_lost(self) -> tuple[PVC, ...]:
        return (*self.pvcs_deleted, *self.pvcs_deleted_after_stall)

    @property
    def loses_data(self) -> bool:
        return bool(self.pvcs_lost)

    @property
    def ends_in_stall(self) -> bool:
        return not are_all_holds(self.waits)

    @property
    def stalls(self) -> bool:
        return bool(self.stalls_passed) or self.ends_in_stall
