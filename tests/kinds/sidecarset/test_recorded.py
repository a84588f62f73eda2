"""What is said of each recorded state. The answers are model-labelled."""

import pytest

from kubectl_kruise.diagnose.remedies import owned_parts
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.sidecarset.revisions import history_of, restored
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.manager import NEWEST_VERSION
from tests.kinds.sidecarset.states import opened, report_on, state
from tests.support.dumps import first, plain_list

FAILING = ["sidecar-failing"]
# The SidecarSet's verdict, the codes of the whole report, and what is said.
CASES = {
    "healthy": ("Healthy", [], ["4 of 4 pods ready, 4 updated"]),
    "undone": ("Healthy", [], []),
    "hot-upgraded": ("Healthy", [], []),
    "crashes": ("Stuck", FAILING, ["pause sidecarset/log-agent", "sidecarset/log-agent log-agent=fluent-bit:1"]),
    "crashes-in-two-workloads": ("Stuck", FAILING, ["rollout undo sidecarset/crash --to-revision=1"]),
    "undone-while-paused": ("Stuck", FAILING, ["rollout resume sidecarset/crash"]),
    "hot-upgrade-crashes": ("Stuck", FAILING, ["container agent-1", "--to-revision=2"]),
    "hot-upgrade-undone": ("Stuck", FAILING, ["set image pod", "agent-1=agent:2"]),
    "change-not-in-place": ("Held", ["sidecar-not-in-place"], ["0 updated", "only an image can change in place"]),
    "one-pod-replaced": ("Held", ["sidecar-not-in-place"], ["1 updated", "spec.containers[0].env"]),
    "missing-from-crashing-pods": (
        "Degraded",
        ["new-pods-unhealthy", "sidecar-missing"],
        ["lack container agent", "replacing these pods injects it"],
    ),
    "update-out-of-budget": (
        "Stuck",
        ["new-pods-unhealthy", "sidecar-update-blocked"],
        ["updated 2 of 3 pods", "maxUnavailable is 1, and is used up by pod a365/batch-zzcq2"],
    ),
}


def told(report):
    reasons = (each.summary.reason for each in report.resources)
    return "\n".join([*reasons, *(f"{each.message}\n{each.remedy}" for each in report.distinct_findings)])


@pytest.mark.parametrize("name", CASES)
def test_a_recorded_state_is_told_by_its_cause_and_never_blamed_on_the_template(name, tmp_path):
    verdict, codes, says = CASES[name]
    report = report_on(tmp_path, state(name))

    assert [each.verdict.value for each in report.resources] == [verdict]
    assert sorted(each.code for each in report.distinct_findings) == codes
    assert [words for words in says if words not in told(report)] == []
    assert [words for words in ("revert the template", "rollout undo cloneset") if words in told(report)] == []


@pytest.mark.parametrize("name", CASES)
def test_masking_changes_no_finding_and_hides_the_hashes(name, tmp_path):
    document = state(name)
    hidden = plain_list(masked(list(opened(tmp_path, document).snapshot), NEWEST_VERSION, KINDS))

    assert told(report_on(tmp_path, hidden)) == told(report_on(tmp_path, document))
    assert first(document, "SidecarSet")["metadata"]["annotations"]["kruise.io/sidecarset-hash"] not in str(hidden)


@pytest.mark.parametrize(
    ("name", "strategy", "verdict", "words"),
    [
        ("update-out-of-budget", {"paused": True}, "Held", "in pod a365/batch-zzcq2 is not its sidecar"),
        ("update-out-of-budget", {"partition": 1}, "Held", "in pod a365/batch-zzcq2 is not its sidecar"),
        ("update-out-of-budget", {"maxUnavailable": "50%"}, "Stuck", "has not updated pod a365/web-ltqg9"),
        ("change-not-in-place", {"type": "NotUpdate"}, "Held", "only new pods get a change"),
        ("undone-while-paused", {"paused": False, "partition": 2}, "Stuck", '"partition":0'),
        ("undone-while-paused", {"paused": False, "selector": {"matchLabels": {"a": "b"}}}, "Stuck", '"selector":null'),
    ],
)
def test_its_strategy_decides_what_holds_it(name, strategy, verdict, words, tmp_path):
    document = state(name)
    first(document, "SidecarSet")["spec"]["updateStrategy"].update(strategy)
    report = report_on(tmp_path, document)
    assert report.resources[0].verdict.value == verdict
    assert words in told(report)


def test_a_pod_with_pvcs_is_never_offered_for_deletion(tmp_path):
    document = state("crashes")
    first(document, "SidecarSet")["spec"]["containers"].append({"name": "added", "image": "added:1"})
    text = told(report_on(tmp_path, document))
    assert "container added was added later" in text
    assert "kubectl delete" not in text


def test_without_the_sidecarset_its_pods_still_name_it(tmp_path):
    document = state("crashes")
    document["items"].remove(first(document, "SidecarSet"))
    report = report_on(tmp_path, document)

    assert "comes from sidecarset/log-agent" in told(report)
    assert "rollout undo" not in told(report)
    assert [owner for owner, _ in owned_parts(report.workloads[0].facts)] == ["sidecarset/log-agent"]


def test_undo_restores_the_sidecars_and_their_version_name_and_keeps_the_strategy(tmp_path):
    snapshot = opened(tmp_path, state("crashes-in-two-workloads")).snapshot
    [item] = snapshot.all(SidecarSet)
    good, bad = history_of(item, snapshot)
    item.spec.update(customVersion="bad", volumes=[{"name": "new"}])

    spec = restored(item.raw, good.revision.template, good.revision)["spec"]

    assert (good.pods, bad.pods, [each["path"] for each in bad.changed]) == (2, 2, ["spec.containers[0].image"])
    assert [each["image"] for each in spec["containers"]] == ["agent:1"]
    assert spec.keys().isdisjoint({"customVersion", "volumes"})
    assert spec["updateStrategy"] == item.spec["updateStrategy"]


def test_an_init_container_that_was_fixed_since_needs_a_new_pod(tmp_path):
    document = state("crashes-in-two-workloads")
    for each in document["items"]:
        spec, status = each.get("spec"), each.get("status")
        if each["kind"] == "SidecarSet":
            spec["initContainers"] = [spec.pop("containers")[0] | {"image": "agent:1"}]
        elif each["kind"] == "Pod":
            spec["initContainers"] = [spec["containers"].pop(0) | {"restartPolicy": "Always"}]
            status["initContainerStatuses"] = [status["containerStatuses"].pop(0)]
    text = told(report_on(tmp_path, document))
    assert "an init container changes only when its pod is replaced" in text
    assert "rollout undo" not in text


def test_a_revision_that_was_taken_back_is_not_offered_again(tmp_path):
    document = state("hot-upgrade-undone")
    for each in document["items"]:
        if each["kind"] == "Pod":
            each["spec"]["containers"][0]["image"] = "agent:2"
    text = told(report_on(tmp_path, document))
    assert "rollout undo sidecarset/hot --to-revision=1" in text


@pytest.mark.parametrize(("is_sidecar_ready", "verdict"), [(True, "Healthy"), (False, "Degraded")])
def test_a_crash_of_the_app_alone_does_not_degrade_it(is_sidecar_ready, verdict, tmp_path):
    document = state("healthy")
    sidecar = first(document, "SidecarSet")["spec"]["containers"][0]["name"]
    status = first(document, "Pod")["status"]
    status["conditions"] = [{"type": "Ready", "status": "False"}]
    for each in status["containerStatuses"]:
        crashing = {"ready": False, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
        each.update({"ready": is_sidecar_ready} if each["name"] == sidecar else crashing)
    [report] = report_on(tmp_path, document).resources
    assert (report.verdict.value, "is not its sidecar" in report.summary.reason) == (verdict, is_sidecar_ready)
