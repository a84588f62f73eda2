"""A forecast says of an in-place update what the controller then does."""

import pytest

from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.simulate.containers import image_id
from kubectl_kruise.simulate.node import DAEMON_ANNOTATION
from tests.simulate.forecast.test_forecast import foresee
from tests.support.builders import patched
from tests.support.in_place import MANIFESTS, READS_LABEL, each_kind, running_in_place


def manifest(kind, container, metadata):
    return patched(MANIFESTS[kind], spec={"template": {"metadata": metadata, "spec": {"containers": [container]}}})


@each_kind
@pytest.mark.parametrize("has_daemon", [False, True])
def test_a_label_that_env_reads_is_updated_in_place_or_waits_and_costs_nothing(kind, has_daemon):
    metadata = {"labels": {"mode": "a"}, "annotations": {DAEMON_ANNOTATION: str(has_daemon).lower()}}
    world = running_in_place(kind, READS_LABEL, metadata)
    result = foresee(world, manifest(kind, READS_LABEL, metadata | {"labels": {"mode": "b"}}))
    assert (result.recreations, result.recreated_after_stall, list(result.pvcs_lost)) == ((), 0, [])
    assert any("out of service" in each for each in result.assumptions) is not has_daemon
    assert (len(result.in_place), [wait.cause for wait in result.waits]) == (
        (1, []) if has_daemon else (0, [Cause.DAEMON_REPORT])
    )


@each_kind
@pytest.mark.parametrize("image", ["shop:2", "shop:1-alias", "docker.io/library/shop:1", image_id("shop:1")])
def test_a_container_of_a_real_node_restarts_for_any_new_name_of_its_image(kind, image):
    world = running_in_place(kind, READS_LABEL)
    [pod] = world.pods
    status = pod.container_statuses["app"] | {"containerID": "containerd://1"}
    world.patch(pod, {"status": {"containerStatuses": [status]}})
    result = foresee(world, manifest(kind, READS_LABEL | {"image": image}, {}))
    assert (result.in_place, result.waits) == ((pod.name,), ())
