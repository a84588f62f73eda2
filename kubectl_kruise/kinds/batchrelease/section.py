"""A release's batches, their pods and its gate, for the status screen and for `-o json`."""

from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.summary import Cell, Mood, Section, State
from kubectl_kruise.kinds.batchrelease.progress import Batch, ReleaseProgress, progress_of
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json

_MOODS = {"Done": Mood.GOOD, "Ready": Mood.GOOD, "NotReady": Mood.DOUBTFUL, "Open": Mood.BUSY, "Closed": Mood.IDLE}


def is_under_way(facts: Facts) -> bool:
    progress = progress_of(facts.workload, facts.snapshot)
    return progress is not None and progress.is_under_way


def release_section(facts: Facts) -> Section | None:
    progress = progress_of(facts.workload, facts.snapshot) if facts.cluster.knows(Pod) else None
    if progress is None:
        return None
    release, driver = progress.release, progress.driver
    owner = f", run by rollout/{release.rollout_name}" if release.rollout_name else ""
    return Section(
        f"Release {release.name} of {driver.workload}: {driver.style} style{owner}, {release.phase or 'not begun'}",
        ("BATCH", "SIZE", "UPDATED BY THEN", "STATE", "PODS"),
        [_row(batch) for batch in progress.batches],
        [("Gate", progress.gate)],
        {"release": _json(progress)},
    )


def _row(batch: Batch) -> list[Cell]:
    pods = sorted(batch.pods, key=lambda pod: pod.is_ready)
    names = [pod.name if pod.is_ready else f"{pod.name} (not ready)" for pod in pods]
    return [str(batch.number), str(batch.size), str(batch.wanted), State(batch.state, _MOODS[batch.state]), names]


def _json(progress: ReleaseProgress) -> Json:
    release = progress.release
    return {
        "name": release.name,
        "workload": repr(progress.driver.workload),
        "style": progress.driver.style.value,
        "phase": release.phase or None,
        "rollout": release.rollout_name or None,
        "gate": progress.gate,
        "atGate": progress.is_at_gate,
        "batches": [
            {
                "number": batch.number,
                "size": batch.size,
                "updated": batch.wanted,
                "state": batch.state,
                "pods": [pod.name for pod in batch.pods],
            }
            for batch in progress.batches
        ],
    }
