"""Controllers that are down, stalled or misleading."""

from dataclasses import replace

from kubectl_kruise.model.in_place_record import STATE_ANNOTATION
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.upstream import ControllerDeployment
from tests.diagnose.stories.setups import gives, led, unreadable, with_evidence
from tests.support.evidence import (
    LONG,
    event,
    lease,
    running,
)
from tests.support.manifests import new_image


def ignored_edit(*evidence):
    world = running()
    world.edit(replicas=4)
    return with_evidence(world, *(each(world.now) for each in evidence))


@gives("manager-down")
def no_lease_and_an_ignored_edit():
    return ignored_edit()


@gives("manager-down", after=90)
def expired_lease():
    return ignored_edit(lease)


@gives()
def leader_handover_of_seconds():
    return ignored_edit(lambda now: lease(now + LONG - 20))


@gives()
def expired_lease_with_nothing_to_do():
    world = running()
    return with_evidence(world, lease(world.now))


@gives("conversion-webhook-down")
def workload_read_through_an_older_version_than_its_crd_stores():
    world = running()
    world.context = replace(world.context, storage_versions={type(world.workload): "v1beta1"})
    return world


def ready_manager(*args):
    metadata = {"name": "kruise-controller-manager", "namespace": "kruise-system"}
    spec = {"template": {"spec": {"containers": [{"name": "manager", "args": [*args]}]}}}
    status = {"readyReplicas": 2}
    return ControllerDeployment({"metadata": metadata, "spec": spec, "status": status})


@gives("manager-down")
def hung_manager_with_nothing_to_do():
    world = running()
    return with_evidence(world, lease(world.now), ready_manager())


@gives("manager-down")
def hung_manager_and_an_ignored_edit():
    return ignored_edit(lease, lambda now: ready_manager())


@gives()
def handover_of_seconds_between_ready_pods():
    return ignored_edit(lambda now: lease(now + LONG - 20), lambda now: ready_manager())


@gives()
def lease_left_over_from_before_election_was_turned_off():
    return ignored_edit(lease, lambda now: ready_manager("--enable-leader-election=false"))


@gives()
def lease_that_cannot_be_read():
    return unreadable(ignored_edit(), Lease)


@gives("controller-stalled")
def lease_under_another_name():
    pod_spec = {"containers": [{"name": "manager", "args": ["--leader-election-id=other"]}]}
    metadata = {"name": "kruise-controller-manager", "namespace": "ops"}
    deployment = ControllerDeployment({"metadata": metadata, "spec": {"template": {"spec": pod_spec}}})
    return ignored_edit(lambda now: deployment, lambda now: lease(now + LONG, namespace="ops", name="other"))


@gives("controller-stalled")
def live_lease_and_an_ignored_edit():
    return led(ignored_edit())


@gives(after=5)
def lag_of_seconds():
    return ignored_edit(lease)


@gives("status-misleading")
def status_that_counts_wrongly():
    world = running()
    world.patch(world.workload, {"status": {"readyReplicas": 1}})
    return world


@gives()
def failure_condition_after_recovery():
    world = running()
    world.patch(world.workload, {"status": {"conditions": [{"type": "FailedScale", "status": "True"}]}})
    return world


@gives(after=5)
def status_a_moment_behind():
    return status_that_counts_wrongly()


@gives("controller-failing")
def pod_patches_that_a_webhook_refuses():
    world = running()
    world.edit(new_image("shop:2"))
    refusal = event(world.workload, "FailedUpdatePodInPlace", "admission webhook denied the request", world.now + 60)
    return with_evidence(world, refusal, lease(world.now + LONG))


@gives("controller-defect")
def corrupt_annotation_that_stops_the_manager():
    world = running()
    world.annotate(world.pods[0], {STATE_ANNOTATION: "{"})
    world.edit(new_image("shop:2"))
    return with_evidence(world, lease(world.now + LONG))
