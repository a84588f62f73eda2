from copy import deepcopy

import pytest

from kubectl_kruise.simulate.containers import image_id
from kubectl_kruise.simulate.kubelet import lost_status, next_status, stopped_status, with_condition
from tests.support.bare_objects import condition, is_ready, pod

NOW = 1_800_000_000


def settled(item, now=NOW):
    """The pod after one report, which must be the last and must not have changed its input."""
    before = deepcopy(item)
    result = deepcopy({**item, "status": next_status(item, now)})
    assert item == before
    assert next_status(result, now + 60) is None
    return result


def with_image(item, image):
    changed = deepcopy(item)
    changed["spec"]["containers"][0]["image"] = image
    return changed


def app(item):
    return item["status"]["containerStatuses"][0]


@pytest.mark.parametrize(
    ("image", "phase", "ready", "waiting"),
    [
        ("shop:1", "Running", True, None),
        ("shop@sha256:abc", "Running", True, None),
        ("shop:never-ready", "Running", False, None),
        ("shop:crashing", "Running", False, "CrashLoopBackOff"),
        ("shop:unpullable", "Pending", False, "ImagePullBackOff"),
    ],
)
def test_a_new_pod_reaches_the_state_its_image_asks_for_in_one_report(image, phase, ready, waiting):
    started = settled(pod("web", image))
    assert (started["status"]["phase"], is_ready(started)) == (phase, ready)
    assert app(started)["state"].get("waiting", {}).get("reason") == waiting


def test_a_crashing_container_shows_its_exit_code():
    assert app(settled(pod("web", "crashing")))["lastState"]["terminated"]["exitCode"] == 1


def test_ready_follows_every_gate_both_ways_and_leaves_the_gates_alone():
    item = settled(pod("web", readinessGates=[{"conditionType": "a"}, {"conditionType": "b"}]))
    item["status"] = with_condition(item["status"], "a", True, NOW)
    assert condition(settled(item), "Ready")["reason"] == "ReadinessGatesNotReady"

    item["status"] = with_condition(item["status"], "b", True, NOW)
    item = settled(item, NOW + 5)
    assert condition(item, "Ready") == {"type": "Ready", "status": "True", "lastTransitionTime": "2027-01-15T08:00:05Z"}
    assert condition(item, "ContainersReady")["lastTransitionTime"] == "2027-01-15T08:00:00Z"

    item["status"] = with_condition(item["status"], "a", False, NOW, "Updating")
    assert not is_ready(settled(item))
    assert condition(settled(item), "a") == condition(item, "a")


def test_a_new_image_restarts_only_its_container():
    before = settled(pod("web", containers=[{"name": "app", "image": "shop:1"}, {"name": "log", "image": "log:1"}]))
    after = settled(with_image(before, "shop:2"))
    assert (app(after)["image"], app(after)["restartCount"]) == ("docker.io/library/shop:2", 1)
    assert app(after)["imageID"] != app(before)["imageID"]
    assert app(after)["containerID"] != app(before)["containerID"]
    assert after["status"]["containerStatuses"][1] == before["status"]["containerStatuses"][1]


def test_a_failed_pull_keeps_the_old_image_until_a_rollback_cures_it():
    before = settled(pod("web"))
    failed = settled(with_image(before, "shop:unpullable"))
    assert (app(failed)["image"], app(failed)["imageID"]) == (app(before)["image"], app(before)["imageID"])
    assert (failed["status"]["phase"], is_ready(failed)) == ("Running", False)
    assert is_ready(settled(with_image(failed, "shop:1")))


def test_an_alias_restarts_the_container_with_the_same_digest():
    after = settled(with_image(settled(pod("web")), "shop:1-alias"))
    assert (app(after)["imageID"], app(after)["restartCount"]) == (image_id("shop:1"), 1)
    assert app(after)["image"] == "docker.io/library/shop:1"


def test_a_real_runtimes_spelling_of_the_image_is_no_change():
    item = settled(pod("web", "nginx"))
    app(item).update(image="docker.io/library/nginx:latest", containerID="containerd://1")
    assert next_status(item, NOW) is None


@pytest.mark.parametrize(("policy", "restarts"), [("NotRequired", 0), ("RestartContainer", 1)])
def test_a_resize_shows_in_the_status(policy, restarts):
    item = pod("web")
    item["spec"]["containers"][0].update(
        resources={"requests": {"cpu": "1"}}, resizePolicy=[{"resourceName": "cpu", "restartPolicy": policy}]
    )
    item = settled(item)
    item["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "2"}}
    resized = app(settled(item))
    assert (resized["resources"], resized["restartCount"]) == ({"requests": {"cpu": "2"}}, restarts)


@pytest.mark.parametrize(("image", "ready"), [("setup:1", True), ("crashing", False), ("unpullable", False)])
def test_containers_wait_for_their_init_containers(image, ready):
    item = settled(pod("web", initContainers=[{"name": "setup", "image": image}]))
    assert (is_ready(item), item["status"]["phase"]) == (ready, "Running" if ready else "Pending")


@pytest.mark.parametrize("report", [next_status, lost_status, stopped_status])
@pytest.mark.parametrize("phase", ["Failed", "Succeeded"])
def test_a_finished_pod_is_left_alone(report, phase):
    item = with_image(settled(pod("web")), "shop:2")
    item["status"]["phase"] = phase
    assert report(item, NOW) is None
