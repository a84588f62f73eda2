import pytest

from tests.diagnose.stories.pod_stories import pod_that_the_partition_strands
from tests.diagnose.stories.setups import IN_PLACE, rolled, with_evidence
from tests.support.evidence import LONG, event, report_of
from tests.support.manifests import new_image

PULL_FAILED = ("Failed", "Error: ErrImagePull")


def backing_off(world):
    """Its unready pod, as a kubelet reports it between two tries."""
    [pod] = [pod for pod in world.pods if not pod.is_ready]
    container = pod.container_statuses["app"] | {"state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    world.snapshot.put(type(pod)(pod.raw | {"status": pod.status | {"containerStatuses": [container]}}))
    return pod


def unhealthy(world):
    [finding] = [each for each in report_of(world, after=LONG).all_findings if each.code == "new-pods-unhealthy"]
    return finding


@pytest.mark.parametrize("crashed_before", [False, True])
@pytest.mark.parametrize(
    ("events", "cause"),
    [([PULL_FAILED], "cannot pull"), ([], "has not started"), ([PULL_FAILED, ("Pulled", "")], "has not started")],
)
def test_a_back_off_of_the_container_before_the_update_is_not_blamed_on_the_new_image(events, cause, crashed_before):
    world = rolled("shop:crashing" if crashed_before else "shop:1", **IN_PLACE)
    world.edit(new_image("shop:unpullable"))
    world.settle(0)
    pod = backing_off(world)
    with_evidence(world, *(event(pod, *said, world.now + order) for order, said in enumerate(events)))

    finding = unhealthy(world)
    assert f"container app {cause} shop:unpullable" in finding.evidence[0]
    assert not any("logs" in command.line for command in finding.commands)


def test_a_new_image_that_crashes_is_shown_with_its_exit_and_its_logs():
    world = rolled("shop:crashing", **IN_PLACE)
    backing_off(world)

    finding = unhealthy(world)
    assert "CrashLoopBackOff, last exit 1" in finding.evidence[0]
    assert any("logs" in command.line for command in finding.commands)


def test_our_controller_returns_a_stranded_pod_to_service():
    world = pod_that_the_partition_strands()
    [stranded] = [pod for pod in world.pods if pod.state == "PreparingUpdate"]
    world.settle(0)
    [released] = [pod for pod in world.pods if pod.state == "Updated"]
    assert released.uid == stranded.uid

    world.patch(released, {"metadata": {"labels": {"serving": "true"}}})
    world.settle()
    assert [(pod.is_serving, pod.containers[0]["image"]) for pod in world.pods] == [(True, "shop:1")] * 3
