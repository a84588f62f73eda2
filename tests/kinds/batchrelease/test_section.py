import pytest

from kubectl_kruise.diagnose.report import Verdict, examine
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.render.status.document import status_json
from kubectl_kruise.render.status.text import status_text
from kubectl_kruise.render.style import Style
from tests.diagnose.stories import release_stories
from tests.support.evidence import LONG
from tests.support.manifests import cloneset, new_image
from tests.support.release_world import ReleaseWorld
from tests.support.releases import batch_release, owned_by_rollout, plan_patch


def report_on(world, subject, after=LONG):
    return examine([subject], world.snapshot, Context(world.now + after, kinds=KINDS))


@pytest.mark.parametrize("subject", ["workload", "release"])
def test_the_batches_their_pods_and_the_gate_show_on_both(subject):
    world = ReleaseWorld.releasing(1, "20%", "100%", batchPartition=1)
    first, second = sorted(world.pods, key=lambda pod: pod.labels.get("rollouts.kruise.io/rollout-batch-id", "9"))[:2]
    report = report_on(world, getattr(world, subject))
    assert report.workloads[0].verdict is Verdict.HELD
    assert (
        "Release web of cloneset/web: partition style, Progressing\n"
        "  BATCH  SIZE  UPDATED BY THEN  STATE   PODS\n"
        f"  1      1     1                Done    {first.name}\n"
        f"  2      20%   2                Ready   {second.name}\n"
        "  3      100%  10               Closed\n"
        "  Gate: batch 2 of 3 (20%) is ready, and waits to be promoted"
    ) in status_text(report, Style())
    release = status_json(report)["workloads"][0]["release"]
    assert (release["atGate"], [batch["pods"] for batch in release["batches"]]) == (
        True,
        [[first.name], [second.name], []],
    )


@pytest.mark.parametrize("story", [release_stories.a_batch_that_crashes, release_stories.a_rollout_whose_batch_crashes])
def test_a_stuck_batch_is_traced_to_the_finding_of_its_workload(story):
    world = story()
    [finding] = report_on(world, world.release).all_findings
    assert finding.code == "batch-not-ready"
    assert "its cause is new-pods-unhealthy on cloneset/web" in finding.message
    assert "CrashLoopBackOff" in finding.message
    assert ("release abort" in finding.remedy) == (not world.release.rollout_name)
    assert report_on(world, world.release, after=0).workloads[0].verdict is Verdict.PROGRESSING


def test_a_rollout_is_approved_through_the_rollout():
    world = release_stories.run_by_a_rollout()
    [finding] = report_on(world, world.release).all_findings
    assert finding.summary == "batch 1 of 2 (1) is ready, and rollout/web waits for approval"
    assert "kubectl kruise rollout approve rollout/web --step=1 --release=" in finding.remedy


@pytest.mark.parametrize("metadata", [owned_by_rollout(), {}], ids=["owned", "bare"])
def test_a_partitioned_deployment_that_kruise_rollouts_runs_is_explained(metadata):
    world = ReleaseWorld.with_canary(2)
    world.patch(world.release, plan_patch(rollingStyle="Partition") | {"metadata": metadata})
    world.report(world.release, phase="Progressing")
    world.report(world.workload, conditions=[{"type": "ReplicaFailure", "message": "exceeded quota"}])
    [finding] = report_on(world, world.release).all_findings
    assert "0 of 2 pods are updated" in finding.summary
    assert finding.evidence == ("deployment/web: exceeded quota",)


def test_a_canary_that_outlives_its_release_is_pointed_out():
    world = ReleaseWorld.with_canary(1)
    world.replan(batchPartition=None)
    [finding] = report_on(world, world.release).all_findings
    assert (finding.code, world.canaries[0] in finding.objects) == ("release-leftover", True)


def test_before_any_controller_has_acted_no_pod_is_in_a_batch_and_the_hold_is_the_releases():
    world = ReleaseWorld.running(cloneset())
    world.edit(new_image("shop:2", updateStrategy={"partition": "100%"}))
    world.add(batch_release(1, "100%"))
    [report] = report_on(world, world.workload, after=0).workloads
    assert [row[-1] for row in report.summary.sections[0].rows] == [[], []]
    assert [finding.advice[:15] for finding in report.findings] == ["A batch release"]
