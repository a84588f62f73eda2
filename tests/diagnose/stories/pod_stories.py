"""Pods that are healthy, or that do not become available."""

from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION, STATE_ANNOTATION
from kubectl_kruise.model.node import Node
from tests.diagnose.stories.setups import IN_PLACE, edited, gives, rolled, with_evidence
from tests.support.builders import patched
from tests.support.evidence import (
    LONG,
    event,
    lease,
    own_lease,
    running,
)
from tests.support.in_place import READS_LABEL
from tests.support.manifests import new_image, template


@gives()
def healthy_with_no_manager_at_all():
    return running(pvcs=True)


@gives()
def healthy_under_our_own_lease_with_reuse_off():
    world = running(pvcs=True, scaleStrategy={"disablePVCReuse": True})
    return with_evidence(world, own_lease(world.now + LONG))


@gives()
def scaled_to_zero():
    return edited(given={"pvcs": True}, replicas=0)


@gives("spec-invalid")
def invalid_spec():
    return edited(updateStrategy={"maxUnavailable": "many"})


@gives("new-pods-unhealthy")
def unpullable_image():
    return rolled("unpullable:2")


@gives("new-pods-unhealthy")
def unpullable_image_in_place():
    return rolled("unpullable:2", **IN_PLACE)


@gives("new-pods-unhealthy")
def unpullable_image_on_a_node_that_has_no_object():
    world = rolled("unpullable:2")
    for node in world.snapshot.all(Node):
        world.snapshot.remove(Node, "", node.name)
    return world


@gives("new-pods-unhealthy")
def crashing_surge():
    return rolled("crashing:2", maxSurge=1, maxUnavailable=0)


@gives(after=60)
def pods_still_starting():
    return rolled("never-ready:2")


@gives()
def pods_inside_min_ready_seconds():
    world = running(minReadySeconds=3600)
    world.edit(new_image("shop:2"))
    world.settle(0)
    return world


@gives()
def restarted_pods_that_are_ready_now():
    return rolled("shop:2", **IN_PLACE)


@gives()
def two_tags_of_one_digest():
    return rolled("shop:1-alias", **IN_PLACE)


@gives("inplace-image-unchanged")
def container_that_is_never_restarted():
    world = running(updateStrategy=IN_PLACE)
    world.edit(new_image("shop:2"))
    world.step(react=False)
    world.store.changed.clear()
    return world


@gives("new-pods-unhealthy")
def image_still_being_pulled():
    world = container_that_is_never_restarted()
    pod = next(pod for pod in world.pods if not pod.is_ready)
    return with_evidence(world, event(pod, "Pulling", "Pulling image", world.now, "Normal"))


@gives()
def long_in_place_grace_period():
    return rolled("shop:2", inPlaceUpdateStrategy={"gracePeriodSeconds": 3600}, **IN_PLACE)


@gives("inplace-unconfirmed")
def env_that_no_daemon_confirms():
    world = container_that_is_never_restarted()
    pod = next(pod for pod in world.pods if not pod.is_ready)
    state = pod.annotations[STATE_ANNOTATION].replace("{", '{"updateEnvFromMetadata":true,', 1)
    assert RUNTIME_ANNOTATION not in world.annotate(pod, {STATE_ANNOTATION: state}).annotations
    return world


@gives("inplace-unconfirmed")
def env_that_waits_for_the_daemon_to_report():
    first = {"metadata": {"labels": {"mode": "a"}}, "spec": {"containers": [READS_LABEL]}}
    given = {"pvcs": True, "updateStrategy": IN_PLACE, "template": patched(template("web"), **first)}
    return edited(given=given, template={"metadata": {"labels": {"mode": "b"}}})


@gives("manager-down", "readiness-gate-unset")
def nobody_sets_the_gates():
    world = running()
    world.edit(replicas=4)
    world.step()
    return world


@gives("new-pods-unhealthy")
def another_controllers_gate():
    return running(template=template("web", readinessGates=[{"conditionType": "example.com/lb"}]))


def with_image(image):
    world = running()
    pod = world.pods[0]
    world.snapshot.put(type(pod)(pod.raw | {"spec": pod.spec | {"containers": [pod.containers[0] | {"image": image}]}}))
    return world


@gives("pod-image-differs")
def pod_whose_image_was_set_by_hand():
    return with_image("shop:debug")


@gives()
def pod_that_a_webhook_sent_to_a_mirror():
    return with_image("mirror.example.com/library/shop:1@sha256:abc")


@gives("pod-stranded", "partition-holds")
def pod_that_the_partition_strands():
    hook = {"labelsHandler": {"serving": "true"}}
    labelled = patched(template("web"), metadata={"labels": {"serving": "true"}})
    world = running(updateStrategy=IN_PLACE, lifecycle={"inPlaceUpdate": hook}, template=labelled)
    world.edit(new_image("shop:2"))
    world.settle(0)
    [pod] = [pod for pod in world.pods if not pod.is_serving]
    world.patch(pod, {"metadata": {"labels": {"serving": None}}})
    world.edit(updateStrategy={"partition": 3})
    return with_evidence(world, lease(world.now + LONG))
