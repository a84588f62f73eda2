"""Pods that an update recreates although the workload asks for updates in place. Each kind says what that costs."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.phrases import few
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.in_place.qualify import Obstacle


def recreated(
    facts: WorkloadFacts, obstacles: dict[Pod, Obstacle], *, cost: str, advice: str, pause: list[Command]
) -> Iterator[Finding]:
    if obstacles:
        yield Finding(
            "inplace-not-possible",
            Severity.WARNING,
            f"{counted(len(obstacles), 'pod')} will be recreated, not updated in place{cost}",
            obstacles,
            advice,
            few(sorted(map(str, set(obstacles.values())))),
            [commands.see_change(facts.workload), *pause],
        )


def with_stray_fields(obstacles: dict[Pod, Obstacle]) -> dict[Pod, Obstacle]:
    """Without paths the cause is a missing revision, which has a finding of its own."""
    return {pod: obstacle for pod, obstacle in obstacles.items() if obstacle.paths}
