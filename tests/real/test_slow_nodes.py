"""A node reports the old container as running and ready for as long as it takes to replace it."""

import pytest

from tests.real.three_kinds import TARGETS, ThreeKinds, image_of
from tests.support.pod_history import container_of
from tests.support.watching import is_ready

WAITS_TO_STOP = "touch /shared/stopping-$HOSTNAME; until [ -e /shared/may-stop ]; do sleep 1; done"


def assert_each_waits_for_one_pod(shop):
    shop.cluster.eventually(lambda: len(shop.ready()) == len(TARGETS))
    for workload in shop.status("--check").values():
        assert (workload["verdict"], workload["replicas"]["available"]) == ("Progressing", 1)


def served_another_image_than_its_spec(shop):
    return [
        (pod["metadata"]["name"], image_of(pod), container_of(pod)["image"])
        for pod in shop.history.states
        if is_ready(pod) and is_gate_open(pod) and not container_of(pod)["image"].endswith(image_of(pod))
    ]


def is_gate_open(pod):
    return any((each["type"], each["status"]) == ("InPlaceUpdateReady", "True") for each in pod["status"]["conditions"])


@pytest.mark.parametrize("in_place", [True, False], ids=["in-place", "recreate"])
def test_a_rollout_waits_for_a_slow_pre_stop_hook(cluster, in_place):
    hook = {"lifecycle": {"preStop": {"exec": {"command": ["sh", "-c", WAITS_TO_STOP]}}}}
    shop = ThreeKinds(cluster, in_place=in_place, container=hook, pod={"terminationGracePeriodSeconds": 600})

    def stopping():
        return len(list(shop.shared.glob("stopping-*")))

    shop.set_image("2")
    cluster.eventually(lambda: stopping() >= len(TARGETS))
    assert_each_waits_for_one_pod(shop)
    assert stopping() == len(TARGETS)

    (shop.shared / "may-stop").touch()
    shop.wait_until_serving("2")
    assert (shop.fewest_ready(), served_another_image_than_its_spec(shop)) == (1, [])


def test_a_rollout_waits_for_a_slow_pull(cluster):
    shop = ThreeKinds(cluster)

    with cluster.registry.slow_pull(shop.image("2")) as pulls:
        shop.set_image("2")
        cluster.eventually(lambda: len(pulls) >= len(TARGETS))
        assert_each_waits_for_one_pod(shop)
        assert len(shop.pods("2")) == len(TARGETS)

    shop.wait_until_serving("2")
    assert (shop.fewest_ready(), served_another_image_than_its_spec(shop)) == (1, [])


def test_after_two_quick_changes_the_middle_image_never_serves(cluster):
    # With no probe, the middle image is ready as soon as it runs, and only our gate keeps it out of service.
    shop = ThreeKinds(cluster, container={"readinessProbe": None})

    with cluster.registry.slow_pull(shop.image("3")) as last_pulls:
        with cluster.registry.slow_pull(shop.image("2")) as middle_pulls:
            shop.set_image("2")
            cluster.eventually(lambda: len(middle_pulls) >= len(TARGETS))
            shop.set_image("3")
            changed_twice = shop.first_updated("3")
        cluster.eventually(lambda: len(last_pulls) >= len(TARGETS))
        for name in changed_twice:
            cluster.eventually(lambda name=name: container_of(shop.pods()[name])["image"].endswith(shop.image("2")))
        assert_each_waits_for_one_pod(shop)

    shop.wait_until_serving("3")
    assert (shop.fewest_ready(), served_another_image_than_its_spec(shop)) == (1, [])
