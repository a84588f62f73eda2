"""States recorded beside kruise-manager 1.9.0 and kruise-rollout 0.6.2. The answers are model-labelled."""

import json
from pathlib import Path

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.targets import selection_in_dump
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import patched
from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.edits.refusal import EditRefused
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.edits import approved
from kubectl_kruise.kinds.rollout.follow import line_of, release_in
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.render.status.text import status_text
from kubectl_kruise.render.style import Style
from kubectl_kruise.source.from_dump import open_dump
from tests.support.dumps import first, saved

STATES = Path(__file__).resolve().parents[2] / "data" / "rollouts"
HELD = ["update-paused", "partition-holds"]
CANNOT_START = ["rollout-cannot-start", "partition-holds"]
CRASHING = ["new-pods-unhealthy", "batch-not-ready", "partition-holds"]
APPROVE = "rollout approve rollout/web --step=1 --release="
# The Rollout's verdict, the codes, what is said, and whether `rollout status` of the workload ends.
CASES = {
    "cancelled-still-says-paused": ("Healthy", [], "cancelled at step 1 of 2, so there is nothing to approve", True),
    "created-after-change": ("Healthy", [], "it is newer than the last change", True),
    "ingress-missing-cloneset": ("Stuck", CANNOT_START, "Check that Ingress edge exists", False),
    "left-deployment-paused": ("Healthy", ["release-leftover"], "deployment/web was left paused", False),
    "wedged-after-undo": ("Stuck", ["batch-not-ready"], "deployment-strategy annotation", False),
    "service-missing": ("Stuck", CANNOT_START, "cannot start: Service web does not exist", False),
    "cloneset-healthy": ("Healthy", [], "waits for its template to change", True),
    "cloneset-approval": ("Held", HELD, APPROVE, True),
    "cloneset-crash": ("Stuck", CRASHING, "CrashLoopBackOff", False),
    "deployment-crash": ("Stuck", ["batch-not-ready"], "rollout undo deployment/web --to-revision=1", False),
    "canary-paused-by-hand": ("Held", ["update-paused"], "rollout resume rollout/web", True),
    "blue-green-approval": ("Held", ["update-paused"], APPROVE, True),
    "blue-green-second-change": ("Stuck", ["batch-not-ready", "rollout-stalled"], "--to-revision=1", False),
}


def state(name, **patches):
    document = json.loads((STATES / f"{name}.json").read_text())
    document["items"] = [patched(each, patches.get(each["kind"], {})) for each in document["items"]]
    return document


def opened(path):
    return open_dump(KINDS, path, selection_in_dump(Session(), (), explains=True))


def report_of(tmp_path, document):
    dump = opened(saved(tmp_path, document))
    return examine(dump.workloads, dump.snapshot, dump.context, 0)


def part(report, *kinds):
    return next(each for each in report.objects if each.workload.resource.kind in kinds)


def screen(report):
    return " ".join(status_text(report, Style()).split())


@pytest.mark.parametrize("name", CASES)
def test_a_recorded_state_is_told_rightly(tmp_path, name):
    verdict, codes, says, is_done = CASES[name]
    report = report_of(tmp_path, state(name))

    assert part(report, "Rollout").verdict.value == verdict
    assert sorted(each.code for each in report.distinct_findings) == sorted(codes)
    assert says in screen(report)
    assert '"partition"' not in screen(report)
    assert screen(report).count("rollout approve") == (says == APPROVE)
    assert all(each.summary.reason for each in report.objects)
    assert line_of(part(report, "CloneSet", "Deployment")).is_done == is_done


@pytest.mark.parametrize("name", [*CASES][:5])
def test_masks_change_no_finding(tmp_path, name):
    document = state(name)
    objects = list(opened(saved(tmp_path, document)).snapshot)
    hidden = document | {"items": masked(objects, NEWEST_VERSION, KINDS)}
    assert screen(report_of(tmp_path, hidden)).count("masked") == 0
    told = [[(x.summary, x.remedy) for x in report_of(tmp_path, each).all_findings] for each in (document, hidden)]
    assert told[0] == told[1]


def test_a_missing_service_fails_the_check_at_once():
    assert run(["status", "cloneset/web", "-f", str(STATES / "service-missing.json"), "--check"]) == 2


def steps(*written):
    return {"spec": {"strategy": {"canary": {"steps": [*written]}}}}


def at(**step):
    return {"status": {"canaryStatus": step}}


TIMED = steps({"replicas": 1, "pause": {"duration": 3600}}, {"replicas": "100%"})
REFERENCE = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "name": "web"}
ALPHA = patched(
    steps({"weight": 20}, {"weight": 100}),
    {"apiVersion": "rollouts.kruise.io/v1alpha1", "spec": {"objectRef": {"workloadRef": REFERENCE}}},
)
ALPHA["spec"]["workloadRef"] = None
CANCELLING = {"status": {"conditions": [{"type": "Progressing", "reason": "Cancelling"}]}}


@pytest.mark.parametrize(
    ("patch", "verdict", "says", "is_done"),
    [
        (ALPHA, "Held", "step 1 of 2 waits for approval", True),
        (TIMED, "Held", "step 1 of 2 pauses for 1h", True),
        (patched(TIMED, at(lastUpdateTime="2020-01-01T00:00:00Z")), "Stuck", "pauses for 1h", True),
        (at(currentStepState="StepTrafficRouting"), "Stuck", "waits for its traffic", False),
        (at(observedWorkloadGeneration=1), "Stuck", "has yet to act on the latest change", False),
        (CANCELLING, "Stuck", "is cancelling the release", False),
        ({"spec": {"disabled": True}}, "Stuck", "is letting go of cloneset/web", False),
    ],
)
def test_other_moments_of_a_release(tmp_path, patch, verdict, says, is_done):
    # The dump's header says which API version is stored, and that differs here.
    report = report_of(tmp_path, state("cloneset-approval", Rollout=patch) | {"metadata": {}})
    rollout = part(report, "Rollout")
    assert (rollout.verdict.value, says in rollout.summary.reason) == (verdict, True)
    assert ("rollout approve" in screen(report)) == ("approval" in says)
    assert line_of(part(report, "CloneSet")).is_done == is_done


def test_a_hold_is_the_rollouts_even_if_that_cannot_be_seen(tmp_path):
    document = state("service-missing")
    document["items"].remove(first(document, "Rollout"))
    report = report_of(tmp_path, document)
    assert (report.has_errors, '"partition"' in screen(report)) == (True, False)
    assert not line_of(report.workloads[0]).is_done


def test_a_deployment_whose_new_pods_crash_is_stuck_without_a_release_too(tmp_path):
    document = state("deployment-crash", Deployment={"metadata": {"annotations": None}, "spec": {"paused": None}})
    document["items"].remove(first(document, "BatchRelease"))
    findings = part(report_of(tmp_path, document), "Deployment").findings
    assert any(each.code == "new-pods-unhealthy" and "CrashLoopBackOff" in each.message for each in findings)


@pytest.mark.parametrize(
    ("name", "left_out", "code"),
    [
        ("cloneset-approval", ("Rollout", "BatchRelease"), "release-leftover"),
        ("service-missing", ("Rollout",), "release-leftover"),
        ("cloneset-healthy", ("CloneSet",), "orphaned-pods"),
    ],
)
def test_a_kind_that_kubectl_get_left_out_is_not_taken_to_be_gone(tmp_path, capsys, name, left_out, code):
    document = state(name) | {"metadata": {}}
    document["items"] = [each for each in document["items"] if each["kind"] not in left_out]
    run(["status", "-f", saved(tmp_path, document), "--stuck-after", "0s"])
    text = " ".join(capsys.readouterr().out.split())
    assert f"{code} if the file is complete" in text
    assert not any(word in text for word in ("kubectl patch", "kubectl annotate", "or delete it"))


def verdict_of_deployment(tmp_path, *, is_ready, restarts):
    """Every pod of it has crashed, and has turned ready or unready a second ago."""
    document = state("created-after-change")
    now = opened(saved(tmp_path, document)).context.now
    just_now = format_time(now - 1)
    first(document, "Deployment")["status"]["availableReplicas"] = 3 if is_ready else 0
    for pod in (each for each in document["items"] if each["kind"] == "Pod"):
        pod["metadata"]["creationTimestamp"] = format_time(now - 3600)
        pod["status"]["conditions"] = [{"type": "Ready", "status": str(is_ready), "lastTransitionTime": just_now}]
        pod["status"]["containerStatuses"][0] |= {
            "ready": is_ready,
            "restartCount": restarts,
            "state": {"running": {"startedAt": just_now}} if is_ready else {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"exitCode": 1, "startedAt": format_time(now - 3), "finishedAt": just_now}},
        }
    dump = opened(saved(tmp_path, document))
    return part(examine(dump.workloads, dump.snapshot, dump.context, 300), "Deployment").verdict.value


@pytest.mark.parametrize("is_ready", [True, False])
def test_a_deployment_in_a_crash_loop_has_a_steady_verdict(tmp_path, is_ready):
    assert verdict_of_deployment(tmp_path, is_ready=is_ready, restarts=12) == "Stuck"


def test_a_deployment_that_fails_with_no_pod_available_is_not_progressing(tmp_path):
    assert verdict_of_deployment(tmp_path, is_ready=False, restarts=1) == "Degraded"


def test_a_printed_approval_fits_no_other_step_or_release():
    paused = first(state("cloneset-approval"), "Rollout")
    release = KruiseRollout(paused).release_id
    assert approved(paused, 1, release)["status"]["canaryStatus"]["currentStepState"] == "StepReady"
    again = {"status": {"conditions": [{"type": "Progressing", "lastTransitionTime": "2030-01-01T00:00:00Z"}]}}
    for later in (at(currentStepIndex=2), at(canaryRevision="other"), again):
        with pytest.raises(EditRefused, match=r"is at step 2|another release"):
            approved(patched(paused, later), 1, release)


def test_a_cancelled_release_is_not_approved_and_fails_whoever_followed_it(tmp_path):
    document = state("cancelled-still-says-paused")
    with pytest.raises(EditRefused, match="was cancelled"):
        approved(first(document, "Rollout"))
    rollout = part(report_of(tmp_path, document), "Rollout")
    assert release_in(rollout, "") == ""
    with pytest.raises(UserError, match="was cancelled"):
        release_in(rollout, "1a2b3c4d")


@pytest.mark.parametrize("name", ["cloneset-healthy", "cloneset-approval"])
def test_plan_counts_the_whole_release_and_names_its_first_stop(tmp_path, capsys, name):
    manifest = first(state(name), "CloneSet")
    manifest["spec"]["template"]["spec"]["containers"][0]["image"] = "shop:9"
    flags = ["--state", str(STATES / f"{name}.json"), "--fail-on", "recreate", "--allow-unknown"]
    assert run(["plan", "-f", saved(tmp_path, manifest), *flags]) == 2
    text = " ".join(capsys.readouterr().out.split())
    assert "3 pods recreated" in text
    assert "first stop is after step 1, with 1 of 3 pods updated, to wait for approval" in text


def test_plan_names_replicas_that_are_no_number(tmp_path, capsys):
    manifest = patched(first(state("cloneset-healthy"), "CloneSet"), {"spec": {"replicas": "three"}})
    manifest["spec"]["template"]["spec"]["containers"][0]["image"] = "shop:9"
    assert run(["plan", "-f", saved(tmp_path, manifest), "--state", str(STATES / "cloneset-healthy.json")]) == 1
    assert "spec.replicas: must be a whole number" in capsys.readouterr().err


def test_a_batch_with_no_pod_is_not_blamed_on_its_pods(tmp_path):
    assert "Next: Remove what holds the batch back" in screen(report_of(tmp_path, state("wedged-after-undo")))


@pytest.mark.parametrize("do_old_pods_crash", [False, True])
def test_a_deployment_outside_a_release_is_offered_an_undo_if_only_its_new_pods_fail(tmp_path, do_old_pods_crash):
    document = state("deployment-crash", Deployment={"metadata": {"annotations": None}, "spec": {"paused": None}})
    document["items"].remove(first(document, "BatchRelease"))
    if do_old_pods_crash:
        pods = [each for each in document["items"] if each["kind"] == "Pod"]
        crashing = next(pod for pod in pods if "CrashLoopBackOff" in str(pod["status"]))
        next(pod for pod in pods if pod is not crashing)["status"] = crashing["status"]
    findings = part(report_of(tmp_path, document), "Deployment").findings
    [finding] = (each for each in findings if each.code == "new-pods-unhealthy")
    assert ("rollout undo deployment/web --to-revision=1" in finding.remedy) != do_old_pods_crash
