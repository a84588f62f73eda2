"""Many workloads, few causes."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.render.status.changes import Changes
from kubectl_kruise.render.status.live import frame
from kubectl_kruise.render.status.text import status_text
from kubectl_kruise.render.style import Style
from tests.diagnose.stories.budget_stories import updated_pod_on_a_dead_node
from tests.diagnose.stories.setups import lose_node
from tests.support.dumps import saved
from tests.support.evidence import LONG, event, report_of, running
from tests.support.manifests import cloneset
from tests.support.world import played_once


@played_once
def estate():
    world = running(replicas=1)
    for number in range(59):
        world.add(cloneset(f"service-{number}", replicas=1, image="unpullable:2" if number > 55 else "shop:1"))
    world.settle()
    for number, pod in enumerate(sorted(world.snapshot.all(Pod), key=lambda each: each.name)):
        world.patch(pod, {"spec": {"nodeName": f"node-{number % 3 + 1}" if pod.is_ready else "node-3"}})
    world.advance(LONG)
    return world


def lose(world, *nodes):
    for pod in [world.set_ready(pod, False) for pod in world.snapshot.all(Pod) if pod.node_name in nodes]:
        lose_node(world, pod)
    return world


def morning_report(world):
    workloads = sorted(world.snapshot.all(type(world.workload)), key=lambda each: each.name)
    return examine(workloads, world.snapshot, replace(world.context, now=world.now))


def test_a_lost_node_and_a_bad_image_fit_on_one_screen():
    report, style = morning_report(lose(estate(), "node-1")), Style(width=80)
    for lines in (status_text(report, style, height=22).splitlines(), frame(report, style, 24)):
        text = "\n".join(lines)
        assert (len(lines) <= 24, max(map(len, lines)) <= 80, "…" in text) == (True, True, False)
        assert lines[0].startswith("60 workloads: 22 Stuck")
        assert (text.count("error node-not-ready"), text.count("error new-pods-unhealthy")) == (1, 1)
        assert "cannot pull unpullable:2" in text


def test_a_pipe_gets_every_row_with_the_worst_first_and_problems_only_those():
    report = morning_report(estate())

    def verdicts(**options):
        lines = status_text(report, Style(), **options).splitlines()
        return [line.split()[1] for line in lines if line.startswith(("✖ Stuck", "✔"))]

    assert verdicts() == ["Stuck"] * 3 + ["Healthy"] * 57
    assert verdicts(only_problems=True) == ["Stuck"] * 3


def test_one_quota_is_told_once():
    world = running(replicas=1)
    world.edit(replicas=2)
    world.add(cloneset("api"))
    for each in world.snapshot.all(type(world.workload)):
        world.snapshot.put(event(each, "FailedCreate", f"{each.name} is forbidden: exceeded quota: small", world.now))
    text = status_text(morning_report(world), Style())
    assert (text.count("error create-rejected"), "harms 2 workloads" in text) == (1, True)


def test_watching_in_a_pipe_keeps_findings_that_share_a_code():
    lines = Changes().lines(morning_report(lose(estate(), "node-1", "node-2")))
    assert sum("error node-not-ready" in line for line in lines) == 2


@pytest.mark.parametrize(("image", "verdict"), [("unpullable:1", "Degraded"), ("never-ready:1", "Progressing")])
def test_with_no_pod_available_a_failure_shows_at_once_and_a_start_does_not(image, verdict):
    report = report_of(running(image=image), after=10)
    assert (report.workloads[0].verdict.value, report.has_errors) == (verdict, False)


def test_no_remedy_deletes_a_pod_on_a_lost_node():
    findings = report_of(updated_pod_on_a_dead_node(), after=LONG).all_findings
    assert [each.line for found in findings for each in found.commands if " delete " in each.line] == []


@pytest.mark.parametrize(("flags", "code"), [("--check", 0), ("--check --strict", 2), ("--strict", 1)])
def test_strict_fails_on_degraded(tmp_path, flags, code):
    document = json.loads((Path(__file__).parents[2] / "data/causes/single-replica-bad-image.json").read_text())
    assert run(["status", "-f", saved(tmp_path, document), "--stuck-after", "1000h", *flags.split()]) == code
