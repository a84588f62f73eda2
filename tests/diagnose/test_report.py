import re
import shlex
from pathlib import Path

import pytest

from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.report import Verdict
from kubectl_kruise.kind_api.finding import DOCS, Finding, Severity
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.volume import Volume
from tests.diagnose.stories import (
    STORIES,
    control_stories,
    hold_stories,
    ownership_stories,
    pod_stories,
    pvc_stories,
    setups,
    terminating_stories,
)
from tests.support import recordings
from tests.support.builders import pvc
from tests.support.evidence import LONG, codes, own_lease, report_of, running
from tests.support.manifests import new_image, template
from tests.support.world import World

CHECKOUT = Path(__file__).resolve().parents[2]


def first_finding(world, after=LONG):
    return report_of(world, after=after).all_findings[0]


@pytest.mark.parametrize(("story", "expected", "after"), STORIES, ids=[each[0].__name__ for each in STORIES])
def test_a_situation_gives_exactly_its_findings(story, expected, after):
    report = report_of(story(), after=after)
    assert [each.code for each in report.distinct_findings] == expected
    for finding in report.all_findings:
        assert finding.objects
        assert finding.commands
        for command in finding.commands:
            words = shlex.split(command.line)
            assert words[0] == "kubectl"
            assert {"-n", "-A", "node", "pv"} & {*words} or ".k8s.io" in command.line or "webhookconf" in command.line
            assert command.destroys or not {"delete", "taint"} & {*words}
            assert command.destroys or command.restarts or "undo" not in words


CODES = sorted({code for _, expected, _ in STORIES for code in expected})


def test_every_code_is_raised_by_some_situation():
    assert set(DOCS) <= set(CODES)


@pytest.mark.parametrize("code", CODES)
def test_every_code_has_a_section_that_the_index_links_to(code):
    page, _, anchor = Finding(code, Severity.INFO, "", (), "").docs.partition("#")
    assert f"\n## {anchor}\n" in (CHECKOUT / page).read_text()
    assert f"[`{code}`]({Path(page).name}#{anchor})" in (CHECKOUT / "docs/symptoms/README.md").read_text()


@pytest.mark.parametrize(
    "strategy",
    [{}, setups.IN_PLACE, {"maxSurge": 2, "maxUnavailable": 0}, {"maxSurge": 1, "partition": 2}],
    ids=str,
)
def test_no_moment_of_a_progressing_rollout_raises_an_alarm(strategy):
    world = running(replicas=5, pvcs=True, minReadySeconds=10, updateStrategy=strategy)
    world.advance(86400)
    world.edit(new_image("shop:2"))
    world.patch(world.workload, {"metadata": {"managedFields": [spec_entry(world.now)]}})
    seen = []

    def look(_):
        world.snapshot.put(own_lease(world.now))
        seen.append(set(codes(report_of(world))))

    world.settle(check=look)
    assert len(seen) > 5
    assert set().union(*seen) <= {"pvc-loss-ahead", *(["partition-holds"] if "partition" in strategy else [])}


def spec_entry(now):
    return {"time": format_time(now), "apiVersion": "apps.kruise.io/v1alpha1", "fieldsV1": {"f:spec": {}}}


@pytest.mark.parametrize(
    ("story", "verdict", "severity"),
    [
        (pod_stories.healthy_with_no_manager_at_all, Verdict.HEALTHY, None),
        (pod_stories.pods_inside_min_ready_seconds, Verdict.PROGRESSING, None),
        (pod_stories.long_in_place_grace_period, Verdict.PROGRESSING, None),
        (hold_stories.canary, Verdict.HELD, Severity.INFO),
        (hold_stories.paused, Verdict.HELD, Severity.INFO),
        (pvc_stories.pvc_of_a_replica_that_is_no_longer_wanted, Verdict.HEALTHY, Severity.WARNING),
        (pod_stories.unpullable_image, Verdict.STUCK, Severity.ERROR),
        (control_stories.no_lease_and_an_ignored_edit, Verdict.STUCK, Severity.ERROR),
        (pod_stories.invalid_spec, Verdict.INVALID, Severity.ERROR),
        (ownership_stories.workload_being_deleted, Verdict.DELETING, Severity.ERROR),
        (pvc_stories.pvcs_that_may_not_be_read, Verdict.UNKNOWN, None),
        (terminating_stories.terminating_on_a_node_that_may_not_be_read, Verdict.UNKNOWN, None),
    ],
)
def test_the_verdict_and_severity(story, verdict, severity):
    report = report_of(story(), after=LONG)
    assert report.workloads[0].verdict is verdict
    assert next((finding.severity for finding in report.all_findings), None) is severity


def test_one_bad_pod_within_the_budget_only_degrades_a_steady_workload():
    world = running(replicas=10)
    world.set_ready(world.pods[0], False)
    world.settle()
    report = report_of(world, after=LONG)
    assert (report.workloads[0].verdict, report.has_errors) == (Verdict.DEGRADED, False)
    assert codes(report) == ["new-pods-unhealthy"]


@pytest.mark.parametrize("view", [Pod, Revision, PVC])
def test_what_cannot_be_read_is_never_called_healthy_or_missing(view):
    report = report_of(setups.unreadable(running(pvcs=True), view), after=LONG)
    assert (report.workloads[0].verdict, codes(report)) == (Verdict.UNKNOWN, [])


def test_a_hold_is_told_in_the_planners_words():
    world = hold_stories.canary()
    assert [first_finding(world).message] == [wait.reason for wait in world.plan().waits]
    assert first_finding(world).message.startswith("partition 40% of 5 keeps 2 pods")


def test_many_pods_with_one_cause_make_one_short_finding():
    (finding,) = report_of(running(replicas=200, image="crashing:1"), after=LONG).all_findings
    assert len(finding.objects) == 200
    assert re.search(r"200 pods \(.* and 197 more\) .*; container app is in CrashLoopBackOff", finding.message)
    assert len(finding.message) < 400


def test_pvcs_at_risk_come_with_size_and_reclaim_policy():
    world = pvc_stories.scale_in_with_pvcs()
    for each in world.pvcs:
        world.patch(each, {"spec": {"volumeName": f"pv-{each.name}"}})
        volume = {"metadata": {"name": f"pv-{each.name}"}, "spec": {"persistentVolumeReclaimPolicy": "Delete"}}
        world.snapshot.put(Volume(volume))
    finding = first_finding(world, after=0)
    (doomed,) = finding.objects
    assert "1Gi, reclaim policy Delete" in finding.message
    assert f"kubectl patch pv pv-{doomed.name} " in finding.remedy
    world.settle()
    assert world.get(doomed) is None


@pytest.mark.parametrize(
    ("story", "loss"),
    [
        (terminating_stories.finalizer_with_reused_pvcs, "but no PVC"),
        (terminating_stories.finalizer_with_reuse_off, "and the data in PVC"),
    ],
)
def test_removing_a_finalizer_says_truly_whether_the_pvc_goes(story, loss):
    world = story()
    finding = first_finding(world)
    pod, data = finding.objects
    assert loss in finding.commands[0].destroys
    world.set_finalizers(pod)
    world.react()
    world.settle()
    assert (world.get(data) is None) == ("data" in loss)


def test_replacing_a_pod_warns_of_a_dying_pvc_that_is_not_the_workloads():
    world = running()
    shared = world.add(pvc("shared"))
    world.edit(template=template("web", volumes=[{"name": "s", "persistentVolumeClaim": {"claimName": "shared"}}]))
    world.settle()
    world.delete(shared)
    assert "the data in PVC shared" in first_finding(world).commands[-1].destroys


def test_a_doubtful_finding_must_show_in_two_reads():
    world = control_stories.status_that_counts_wrongly()
    first = report_of(world, after=LONG, confirmed=frozenset())
    assert codes(first) == []
    assert codes(report_of(world, after=LONG, confirmed=first.doubts)) == ["status-misleading"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("steady", []),
        ("in-place-grace-period", []),
        ("in-place-at-partition", ["partition-holds"]),
        ("in-place-broken-image", ["new-pods-unhealthy"]),
        ("held-by-pre-delete-hook", ["hook-waiting"]),
        ("hanging-pod-blocks-replacement", ["terminating-finalizer", "pod-name-held"]),
        ("hanging-pod-after-disable-pvc-reuse", ["terminating-finalizer", "pvc-loss-ahead"]),
    ],
)
def test_what_the_official_manager_left(name, expected):
    objects = recordings.objects(f"cloneset-{name}")
    world = World(objects=objects, version=(1, 6), now=max(each.created_at for each in objects))
    world.snapshot.unknown[Node] = "not recorded"
    assert codes(report_of(world, after=LONG)) == expected
