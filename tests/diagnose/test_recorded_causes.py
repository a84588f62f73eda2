"""Recorded states, each with what its findings must and must not say. The answers are model-labelled."""

from pathlib import Path

import pytest

from kubectl_kruise.diagnose.report import examine
from tests.support.dumps import opened

STATES = Path(__file__).resolve().parents[1] / "data" / "causes"
UNHEALTHY = ["new-pods-unhealthy"]
# The codes, what is said, and what is not.
CASES = {
    "asts-predelete-deadlock": (["controller-defect"], ["maxUnavailable", "delete pod web-0"], []),
    "cluster-is-full": (UNHEALTHY, ["Insufficient cpu", "Add nodes"], ["not bound", "template"]),
    "crash-loop-between-backoffs": (UNHEALTHY, ["OOMKilled", "more memory"], ["template"]),
    "daemonset-pod-for-removed-node": (["controller-defect"], ["web-9jcfx", "node-1, which no longer exists"], []),
    "harmless-write-conflict": ([], [], []),
    "init-container-still-running": (UNHEALTHY, ["init container wait-for-db has not finished"], ["probe"]),
    "pod-image-differs-from-revision": (["pod-image-differs"], ["web-5txq2", "has image shop:1"], []),
    "pod-stranded-by-partition": (["pod-stranded", "partition-holds"], ["delete pod web-s692z"], []),
    "real-liveness-kills": (UNHEALTHY, ["failing its liveness probe", "--to-revision=1"], []),
    "real-slow-prestop": (UNHEALTHY, ["still stopping, in its preStop hook"], ["delete", "template"]),
    "real-slow-pull": (UNHEALTHY, ["still pulling shop:slowpull"], ["template"]),
    "resize-with-extended-resource": (["inplace-unconfirmed"], ["example.com/nic of container net"], ["daemon"]),
    "single-replica-bad-image": (UNHEALTHY, ["history diff", "--to-revision=1"], []),
    "undo-would-reach-a-broken-revision": ([*UNHEALTHY, "batch-not-ready", "partition-holds"], ["--to-revision=2"], []),
    "update-order-not-shown": ([], ["pod web-cbvq6: in a grace period", "is next"], []),
    "volume-attached-elsewhere": (UNHEALTHY, ['Multi-Attach error for volume "pv-1"'], ["template", "undo"]),
}
TOLD_AT_ONCE = ("crash-loop-between-backoffs", "update-order-not-shown")


@pytest.mark.parametrize("name", CASES)
def test_a_recorded_state_is_told_by_its_true_cause(name):
    codes, says, never = CASES[name]
    gates = {"feature_gates": {"InPlaceWorkloadVerticalScaling": True}} if name.startswith("resize") else {}
    dump = opened(STATES / f"{name}.json", **gates)
    report = examine(dump.workloads, dump.snapshot, dump.context, 300 if name in TOLD_AT_ONCE else 0).workloads[0]

    assert [each.code for each in report.findings] == codes
    text = "\n".join([*report.summary.waits, *(f"{each.message}\n{each.remedy}" for each in report.findings)])
    assert [words for words in says if words not in text] == []
    assert [words for words in never if words in text] == []


@pytest.mark.parametrize("stuck_after", [0, 300])
def test_a_recorded_lost_node_is_one_error_for_all_that_it_harms(stuck_after):
    dump = opened(STATES / "real-node-lost.json")
    report = examine(dump.workloads, dump.snapshot, dump.context, stuck_after)

    (finding,) = report.all_findings
    assert (finding.code, finding.is_error) == ("node-not-ready", True)
    assert [repr(each) for each in finding.objects[:4]] == ["node/node-3", "cloneset/c", "asts/s", "ads/d"]
    states = {(each.verdict.value, each.summary.reason) for each in report.workloads}
    assert states == {("Degraded", "2 of 3 pods available, 3 updated")}
