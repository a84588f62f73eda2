"""The forecast for a SidecarSet, as lines and as data."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.model.resources import Json
from kubectl_kruise.render.style import Style
from kubectl_kruise.simulate.forecast.sidecars import SidecarForecast


def sidecar_summary(forecast: SidecarForecast) -> str:
    counts = ((forecast.restarted, "the sidecar restarts in"), (forecast.kept, "the change does not reach"))
    return ", ".join(f"{fate} {counted(number, 'pod')}" for number, fate in counts if number) or "no pod is touched"


def sidecar_sections(forecast: SidecarForecast, style: Style) -> Iterator[list[str]]:
    for each in forecast.workloads:
        fates = {"sidecar restarts": each.restarted} | {f"no change, as {why}": pods for why, pods in each.kept.items()}
        texts = (f"{counted(len(pods), 'pod')} ({some_of(pods)}): {fate}" for fate, pods in fates.items() if pods)
        yield [*style.prose(str(each.workload), ""), *(line for x in texts for line in style.prose(x, "  ", "    "))]
    if forecast.notes:
        yield [line for note in forecast.notes for line in style.prose(note, "Note: ")]


def sidecar_json(forecast: SidecarForecast) -> Json:
    workloads = [
        {
            "kind": each.workload.kind,
            "namespace": each.workload.namespace,
            "name": each.workload.name,
            "restarted": each.restarted,
            "kept": [{"pod": pod, "reason": why} for why, pods in each.kept.items() for pod in pods],
        }
        for each in forecast.workloads
    ]
    return {"name": forecast.subject.name, "new": forecast.is_new, "workloads": workloads, "notes": forecast.notes}
