"""A release's batches, their pods and its gate, for the status screen and for `-o json`."""

from kubectl_kruise.common.text import printable, some_of
from kubectl_kruise.kinds.batchrelease.progress import Batch, Progress
from kubectl_kruise.model.resources import Json
from kubectl_kruise.render.style import Style, Tone, columns

_TONES = {"Done": Tone.GOOD, "Ready": Tone.GOOD, "NotReady": Tone.WARN, "Open": Tone.CALM, "Closed": Tone.FAINT}


def release_lines(progress: Progress | None, style: Style, *, is_wide: bool = False) -> list[str]:
    if progress is None:
        return []
    release, driver = progress.release, progress.driver
    owner = f", run by rollout/{release.rollout_name}" if release.rollout_name else ""
    title = f"Release {release.name} of {driver.workload}: {driver.style} style{owner}, {release.phase or 'not begun'}"
    rows = [[style.paint(heading, Tone.FAINT) for heading in ("BATCH", "SIZE", "UPDATED BY THEN", "STATE", "PODS")]]
    for batch in progress.batches:
        state = style.paint(batch.state, _TONES[batch.state])
        rows.append([str(batch.number), str(batch.size), str(batch.wanted), state, _pods(batch, is_wide=is_wide)])
    table = (style.clip(f"  {line}".rstrip()) for line in columns(rows))
    return [*style.prose(title, ""), *table, *style.prose(progress.gate, "  Gate: ")]


def _pods(batch: Batch, *, is_wide: bool) -> str:
    pods = sorted(batch.pods, key=lambda pod: pod.is_ready)
    names = [pod.name if pod.is_ready else f"{pod.name} (not ready)" for pod in pods]
    return printable(", ".join(names) if is_wide else some_of(names))


def release_json(progress: Progress | None) -> Json | None:
    if progress is None:
        return None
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
