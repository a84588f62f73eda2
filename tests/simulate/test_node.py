"""What the simulated nodes do over time."""

import json

import pytest

from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION
from kubectl_kruise.simulate.node import DAEMON_ANNOTATION, EVICT_ANNOTATION
from tests.support import builders
from tests.support.world import World


def world_with(annotations=None, server_version=(1, 34), **fields):
    container = {"name": "app", "image": "shop:1", **fields}
    pod = builders.patched(builders.pod("web", annotations=annotations or {}), spec={"containers": [container]})
    world = World(pod, server_version=server_version)
    world.react()
    return world


def change(world, **fields):
    [pod] = world.all_pods
    world.patch(pod, {"spec": {"containers": [pod.containers[0] | fields]}})


def each_second(world, seconds, look):
    """What `look` makes of the pod, without repeats."""
    seen = []
    for _ in range(seconds):
        world.store.changed.update({pod.uid: pod for pod in world.all_pods})
        world.react()
        if seen[-1:] != [value := look(world.all_pods[0])]:
            seen.append(value)
        world.advance(1)
    return seen


def state(pod):
    status = pod.container_statuses["app"]
    [(name, details)] = status["state"].items()
    return details.get("reason") or ("Ready" if pod.is_ready else name)


@pytest.mark.parametrize(
    ("image", "states", "last_exit"),
    [
        ("unpullable", ["ImagePullBackOff", "ErrImagePull", "CrashLoopBackOff", "ImagePullBackOff"], 0),
        ("crashing", ["CrashLoopBackOff", "Error", "CrashLoopBackOff"], 1),
        ("crashing-later", ["Ready", "CrashLoopBackOff", "Ready", "CrashLoopBackOff"], 1),
    ],
)
def test_a_failure_comes_round_again(image, states, last_exit):
    world = world_with()
    change(world, image=image)
    assert each_second(world, 20, state) == states
    assert world.all_pods[0].container_statuses["app"]["lastState"]["terminated"]["exitCode"] == last_exit


@pytest.mark.parametrize("seconds", range(10, 16))
@pytest.mark.parametrize("image", ["unpullable", "crashing"])
def test_a_sound_image_starts_at_any_point_of_the_round(image, seconds):
    world = world_with()
    change(world, image=image)
    each_second(world, seconds, state)
    change(world, image="shop:1")
    assert each_second(world, 1, state) == ["Ready"]


def test_the_old_container_serves_through_its_pre_stop_and_the_middle_image_runs_first():
    def serving(pod):
        return pod.is_ready and pod.container_statuses["app"]["image"].rpartition(":")[2]

    world = world_with(lifecycle={"preStop": {"exec": {"command": ["sh", "-c", "sleep 5"]}}})
    change(world, image="shop:2")
    assert each_second(world, 4, serving) == ["1"]
    change(world, image="shop:3")
    assert each_second(world, 10, serving) == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("version", "cpu", "shown"),
    [
        ((1, 34), "2", [["PodResizeInProgress"], []]),
        ((1, 34), "1000", [["PodResizePending"]]),
        ((1, 32), "2", [["InProgress"], []]),
        ((1, 32), "1000", [["Infeasible"]]),
    ],
)
def test_a_resize_takes_a_moment_or_does_not_fit(version, cpu, shown):
    def resize(pod):
        return [*filter(None, [pod.status.get("resize")]), *(name for name in pod.conditions if "Resize" in name)]

    world = world_with(server_version=version, resources={"requests": {"cpu": "1"}})
    change(world, resources={"requests": {"cpu": cpu}})
    assert each_second(world, 3, resize) == shown


def test_an_evicted_pod_has_failed_and_lost_its_containers():
    [pod] = world_with({EVICT_ANNOTATION: ""}).all_pods
    assert (pod.phase, state(pod), pod.container_statuses["app"]["imageID"]) == ("Failed", "ContainerStatusUnknown", "")


def test_the_daemon_reports_a_second_after_the_pod_is_ready():
    world = world_with({DAEMON_ANNOTATION: "true"})
    assert each_second(world, 2, lambda pod: (pod.is_ready, RUNTIME_ANNOTATION in pod.annotations)) == [
        (True, False),
        (True, True),
    ]
    [pod] = world.all_pods
    [entry] = json.loads(pod.annotations[RUNTIME_ANNOTATION])["containers"]
    assert entry["containerID"] == pod.container_statuses["app"]["containerID"]
