import pytest

from kubectl_kruise.kinds.advancedcronjob.kind import Job
from kubectl_kruise.kinds.deployment.view import ReplicaSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.upstream import KRUISE_MANAGER, KRUISE_ROLLOUT
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.preflight.uninstall.cascade import Cascade
from kubectl_kruise.preflight.uninstall.report import uninstall_preflight
from kubectl_kruise.render.preflight import preflight_json
from tests.support.estate import NOW, controller, made, of_kind, pod, snapshot_of, stored, told

PODS, PVCS = "error uninstall-deletes-pods", "error uninstall-deletes-pvcs"
WEB = of_kind("cloneset", "web", status={"replicas": 1})
IDLE = of_kind("cloneset", "idle")
WEB_POD = pod("web-a", owners=[WEB])
ZONES = of_kind("ud", "zones")
SUBSET = of_kind("deployment", "zones-a", owners=[ZONES])
REPLICAS = made(ReplicaSet, "zones-a-1", owners=[SUBSET])
NESTED = [ZONES, SUBSET, REPLICAS, pod("zones-a-1-x", owners=[REPLICAS])]
CRON = of_kind("acj", "backup")
RUN = made(Job, "backup-1", owners=[CRON])
SECRETS = of_kind("resourcedistribution", "keys")


def forecast(*objects, unread=(), controllers=(KRUISE_MANAGER, KRUISE_ROLLOUT)):
    removed = [kind for kind in KINDS if kind.controller in controllers]
    return uninstall_preflight(Cascade(removed, snapshot_of(*objects, unread=unread), KINDS), "uninstall", NOW)


def deleted(result):
    return {each["name"]: each["deletedWith"] for each in preflight_json(result)["deleted"]}


CASES = {
    "nothing of Kruise": ([pod("api-a"), *stored("data")], "Passed", []),
    "a workload with no pod": ([IDLE], "Passed", []),
    "a pod": ([WEB, WEB_POD], "Failed", [PODS]),
    "a pod with a second owner": ([WEB, pod("web-a", owners=[WEB, controller("Keeper")])], "Passed", []),
    "a finished pod": ([WEB, pod("web-a", owners=[WEB], phase="Succeeded")], "Passed", []),
    "a PVC with no pod": ([IDLE, *stored("data", owners=[IDLE])], "Failed", [PVCS]),
    "a retained one": (
        [IDLE, *stored("data", owners=[IDLE], policy="Retain")],
        "Passed",
        ["warning uninstall-deletes-pvcs"],
    ),
    "a PVC of a pod": ([WEB, WEB_POD, *stored("data", owners=[WEB_POD])], "Failed", [PODS, PVCS]),
    "native pods under a UnitedDeployment": (NESTED, "Failed", [PODS]),
    "a running job": ([CRON, RUN, pod("backup-1-x", owners=[RUN])], "Failed", [PODS, "warning uninstall-stops"]),
    "a SidecarSet": ([of_kind("sidecarset", "agent")], "Passed", ["warning uninstall-stops"]),
    "distributed Secrets": ([SECRETS], "Failed", ["error uninstall-stops"]),
}


@pytest.mark.parametrize(("objects", "outcome", "findings"), CASES.values(), ids=CASES)
def test_what_goes_with_the_crds(objects, outcome, findings):
    for order in (objects, objects[::-1]):
        result = forecast(*order)
        assert (result.outcome.value, told(result)) == (outcome, sorted(findings))


def test_everything_is_charged_to_its_topmost_owner():
    subset = of_kind("cloneset", "zones-b", owners=[ZONES])
    for order in (objects := [*NESTED, subset, pod("zones-b-x", owners=[subset])], objects[::-1]):
        assert deleted(forecast(*order)) == {each.name: "uniteddeployment/zones" for each in objects}


def test_a_pvc_with_no_owner_is_listed_as_kept():
    document = preflight_json(forecast(WEB, pod("web-a", owners=[WEB], mounts=["data"]), *stored("data")))
    assert [(each["name"], each["reclaimPolicy"]) for each in document["keptClaims"]] == [("data", "Delete")]


def test_one_chart_leaves_the_objects_of_the_other():
    result = forecast(WEB, WEB_POD, of_kind("rollout", "steps"), controllers=[KRUISE_ROLLOUT])
    assert deleted(result) == {"steps": "rollout/steps"}


def test_the_order_names_the_finalizers_that_need_the_controller():
    marker = of_kind("podprobemarker", "probes", metadata={"finalizers": ["kruise.io/node-pod-probe-cleanup"]})
    assert "finalizers of podprobemarker/probes in default" in preflight_json(forecast(marker))["steps"][0]


@pytest.mark.parametrize(
    ("objects", "unread", "outcome"),
    [
        ([], [Pod, PVC], "Passed"),
        ([IDLE], [Pod], "Unknown"),
        ([IDLE], [PVC], "Unknown"),
        ([WEB], [Pod], "Failed"),
        ([WEB, WEB_POD], [type(WEB)], "Failed"),
        ([pod("api-a")], [type(WEB)], "Passed"),
        ([], [type(WEB), Pod], "Unknown"),
        (NESTED, [ReplicaSet], "Unknown"),
        ([], [type(SECRETS)], "Unknown"),
        ([IDLE, *stored("data", owners=[IDLE], policy="Retain")], [Volume], "Failed"),
    ],
)
def test_an_unread_kind_is_named_and_fails_only_where_it_could_hide_an_error(objects, unread, outcome):
    result = forecast(*objects, unread=unread)
    assert result.outcome.value == outcome
    assert [gap.subject for gap in result.gaps] == [view.resource.full_name for view in unread]
