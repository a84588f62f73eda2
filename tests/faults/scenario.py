"""What a fault scenario consists of. Each file in `scenarios/` lists those of one kind, as `SCENARIOS`."""

from collections.abc import Callable
from dataclasses import dataclass

SETTLE = "reconcile --until-settled --timeout=10m"


def no_pvcs(history):
    return set()


def pvcs_of_departed_pods(history):
    """Those of pods that were there before the change, and whose names are vacant at the end."""
    departed = history.pods_before.keys() - history.pods_after.keys()
    return {pvc for name in departed for pvc in mounted_by(history.pods_before[name])}


def mounted_by(pod):
    volumes = pod["spec"].get("volumes", [])
    return {each["persistentVolumeClaim"]["claimName"] for each in volumes if "persistentVolumeClaim" in each}


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Its functions get the case's `Stage`, unless noted."""

    name: str
    # The custom resources that it makes. They are part of the end state, beside pods, PVCs and revisions.
    resources: tuple
    set_up: Callable
    change: Callable
    # From the change on, the fewest ready pods and the most pods, leaving out those that are terminating.
    least_ready: int
    most_pods: int
    # Given the `History`, the names of the PVCs that may be deleted. Any other that a pod ever had must stay.
    pvcs_that_may_go: Callable = no_pvcs
    command: str = SETTLE
    # Whether the command may answer a fault with exit status 1, to be run again.
    may_give_up: bool = False
    # Plays a hook's owner, say. Called whenever a pod or a PVC has changed.
    outsiders: Callable | None = None
    # Gets in ahead of the command. Called with the stage and each write, before the server sees it.
    meddler: Callable | None = None
    # Given a pod before and after each change to it, says what is wrong with that change, if anything.
    pod_rule: Callable | None = None
