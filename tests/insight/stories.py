"""Situations, each with exactly the findings that it must give. They are examined ten minutes later unless `after`."""

from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.event import DRY_RUN_ACCEPTED, DRY_RUN_REFUSED, DRY_RUN_TIMED_OUT, dry_run_event
from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION, STATE_ANNOTATION
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.official import ControllerDeployment
from kubectl_kruise.model.times import format_time
from kubectl_kruise.model.webhooks import MutatingConfiguration
from tests.support import builders
from tests.support.evidence import (
    LONG,
    cloneset_definition,
    event,
    lease,
    own_lease,
    pod_webhook,
    running,
    webhook_endpoints,
)
from tests.support.manifests import DATA_CLAIM, new_image, template
from tests.support.webhooks import rescued

STORIES = []
IN_PLACE = {"type": "InPlaceIfPossible"}
HOOK = {"labelsHandler": {"example.com/hold": "true"}}
QUOTA = 'pods "web-x" is forbidden: exceeded quota: small'
NO_WEBHOOK = 'failed calling webhook "mpod.kb.io": connection refused'


def gives(*codes, after=LONG):
    def register(story):
        STORIES.append((story, list(codes), after))
        return story

    return register


def edited(patch=None, *, given=None, seconds=0, **spec):
    world = running(**given or {})
    world.edit(patch, **spec)
    world.settle(seconds)
    return world


def rolled(image, seconds=0, **strategy):
    return edited(new_image(image), given={"replicas": 5, "updateStrategy": strategy}, seconds=seconds)


def with_evidence(world, *objects):
    for each in objects:
        world.snapshot.put(each)
    return world


def led(world):
    return with_evidence(world, lease(world.now + LONG))


def unreadable(world, view):
    for each in world.snapshot.all(view):
        world.snapshot.remove(view, each.namespace, each.name)
    world.snapshot.unknown[view] = "forbidden"
    return world


def lose_node(world, pod):
    node = world.snapshot.get(Node, "", pod.node_name)
    world.snapshot.put(Node(builders.node(node.name, ready=False)))


def unstoppable(**spec):
    """One pod of a set without claims was deleted and replaced, and its node has not ended it."""
    world = running(**spec)
    pod = world.delete(world.pods[0])
    world.snapshot.remove(type(pod), pod.namespace, pod.name)
    world.settle()
    return with_evidence(world, pod), pod


def lacking_a_pod():
    world = running()
    world.edit(replicas=4)
    world.patch(world.workload, {"status": {"observedGeneration": world.workload.generation}})
    return led(world)


def dry_run(world, reason, message=""):
    return with_evidence(world, dry_run_event(world.workload, reason, message, world.now + LONG))


def hooked(name, **spec):
    labelled = template("web")
    labelled["metadata"]["labels"] |= HOOK["labelsHandler"]
    return {"template": labelled, "lifecycle": {name: HOOK}, **spec}


def with_env(**spec):
    return {
        "spec": {
            "template": {"spec": {"containers": [{"name": "app", "image": "shop:1", "env": [{"name": "A"}]}]}},
            **spec,
        }
    }


@gives()
def healthy_with_no_manager_at_all():
    return running(claims=True)


@gives()
def healthy_under_our_own_lease_with_reuse_off():
    world = running(claims=True, scaleStrategy={"disablePVCReuse": True})
    return with_evidence(world, own_lease(world.now + LONG))


@gives()
def scaled_to_zero():
    return edited(given={"claims": True}, replicas=0)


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


@gives("webhook-unreachable")
def webhook_without_endpoints():
    return with_evidence(running(), MutatingConfiguration(pod_webhook()), webhook_endpoints(ready=False))


@gives("webhook-unreachable")
def dry_run_cannot_call_the_webhook():
    return dry_run(lacking_a_pod(), DRY_RUN_REFUSED, NO_WEBHOOK)


@gives("webhook-unreachable")
def dry_run_hangs_on_the_webhook():
    world = with_evidence(lacking_a_pod(), MutatingConfiguration(pod_webhook()), webhook_endpoints(ready=True))
    return dry_run(world, DRY_RUN_TIMED_OUT)


@gives()
def webhook_that_is_served():
    return with_evidence(running(), MutatingConfiguration(pod_webhook()), webhook_endpoints(ready=True))


@gives()
def webhook_with_policy_ignore():
    return with_evidence(running(), MutatingConfiguration(pod_webhook(failurePolicy="Ignore")))


@gives()
def webhook_that_excludes_the_namespace():
    others = {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["default"]}]}
    return with_evidence(running(), MutatingConfiguration(pod_webhook(namespaceSelector=others)))


@gives()
def old_failure_events_with_all_pods_present():
    world = running()
    return with_evidence(world, event(world.workload, "FailedCreate", NO_WEBHOOK, world.now + LONG))


@gives("rescue-open")
def namespace_under_a_rescue():
    world = running()
    return with_evidence(world, rescued("default", world.now))


@gives("create-rejected")
def webhook_that_answers_with_a_denial():
    return dry_run(lacking_a_pod(), DRY_RUN_REFUSED, 'admission webhook "mpod.kb.io" denied the request')


@gives("create-rejected")
def quota_in_a_current_event():
    world = lacking_a_pod()
    return with_evidence(world, event(world.workload, "FailedCreate", QUOTA, world.now + LONG))


@gives("create-rejected")
def refusal_in_a_current_condition():
    world = running()
    world.refuse(lambda action: action.verb.value == "create", QUOTA)
    world.edit(replicas=4)
    world.settle(0)
    return led(world)


@gives(after=0)
def quota_event_that_a_dry_run_refutes():
    world = lacking_a_pod()
    return dry_run(with_evidence(world, event(world.workload, "FailedCreate", QUOTA, world.now)), DRY_RUN_ACCEPTED)


@gives(after=0)
def quota_that_a_stopping_pod_is_about_to_free():
    world = running()
    world.delete(world.pods[0])
    return dry_run(world, DRY_RUN_REFUSED, QUOTA)


@gives("partition-holds")
def canary():
    return rolled("shop:2", partition="40%")


@gives("new-pods-unhealthy")
def fewer_updated_than_the_partition_allows():
    return rolled("never-ready:2", partition=2)


@gives()
def partition_with_no_old_pods():
    return running(updateStrategy={"partition": 2})


@gives("inplace-image-unchanged")
def two_tags_of_one_digest():
    """The container restarts, but the runtime knows the image by its first name."""
    world = running(updateStrategy=IN_PLACE)
    world.edit(new_image("shop:1-alias"))
    world.step()
    pod = next(pod for pod in world.pods if not pod.is_ready)
    world.patch(pod, {"status": {"containerStatuses": [pod.container_statuses["app"] | {"image": "shop:1"}]}})
    return world


@gives("new-pods-unhealthy")
def image_still_being_pulled():
    world = two_tags_of_one_digest()
    pod = next(pod for pod in world.pods if not pod.is_ready)
    return with_evidence(world, event(pod, "Pulling", "Pulling image", world.now, "Normal"))


@gives()
def long_in_place_grace_period():
    return rolled("shop:2", inPlaceUpdateStrategy={"gracePeriodSeconds": 3600}, **IN_PLACE)


@gives("inplace-unconfirmed")
def env_that_no_daemon_confirms():
    world = two_tags_of_one_digest()
    pod = next(pod for pod in world.pods if not pod.is_ready)
    state = pod.annotations[STATE_ANNOTATION].replace("{", '{"updateEnvFromMetadata":true,', 1)
    assert RUNTIME_ANNOTATION not in world.annotate(pod, {STATE_ANNOTATION: state}).annotations
    return world


@gives("terminating-node-lost")
def terminating_on_a_lost_node():
    world, pod = unstoppable()
    lose_node(world, pod)
    return world


@gives("terminating-node-lost")
def terminating_on_a_deleted_node():
    world, pod = unstoppable()
    world.snapshot.remove(Node, "", pod.node_name)
    return world


@gives()
def long_grace_period_on_a_lost_node():
    world, pod = unstoppable(template=template("web", terminationGracePeriodSeconds=3600))
    lose_node(world, pod)
    return world


@gives()
def slow_shutdown_inside_the_grace_period():
    return unstoppable(template=template("web", terminationGracePeriodSeconds=3600))[0]


@gives("terminating-on-node")
def terminating_on_a_cordoned_node():
    world, pod = unstoppable()
    return with_evidence(world, Node(builders.node(pod.node_name, unschedulable=True)))


@gives()
def terminating_on_a_node_that_may_not_be_read():
    return unreadable(unstoppable()[0], Node)


def hanging(**spec):
    world = running(**spec)
    world.hang(world.pods[0])
    world.settle()
    return world


@gives("terminating-finalizer")
def finalizer_without_claims():
    return hanging()


@gives("terminating-finalizer", "pod-name-held")
def finalizer_with_reused_claims():
    return hanging(claims=True)


@gives("terminating-finalizer", "pvc-loss-ahead")
def finalizer_with_reuse_off():
    return hanging(claims=True, scaleStrategy={"disablePVCReuse": True})


@gives(after=10)
def finalizer_that_is_not_overdue():
    return hanging(claims=True)


@gives()
def finalizer_on_a_pod_that_nobody_deleted():
    world = running()
    world.set_finalizers(world.pods[0], "example.com/stuck")
    return world


def failed(**spec):
    world = running(**spec)
    world.fail(world.pods[0])
    world.settle()
    return world


@gives("pod-name-held", "failed-pods-piling")
def failed_pod_with_reused_claims():
    return failed(claims=True)


@gives("failed-pods-piling")
def failed_pod():
    return failed()


@gives()
def failed_pod_of_another_owner():
    world = running()
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "web", "uid": "job", "controller": True}
    world.fail(world.add(builders.pod("job-1", labels={"app": "web"}, ownerReferences=[owner])))
    return world


@gives("hook-waiting")
def pre_delete_hook_holds_a_scale_in():
    return edited(given=hooked("preDelete"), replicas=2)


@gives("hook-waiting")
def pre_delete_hook_holds_a_pod_on_a_lost_node():
    world = pre_delete_hook_holds_a_scale_in()
    lose_node(world, next(pod for pod in world.pods if pod.state == "PreparingDelete"))
    return world


@gives("hook-waiting")
def pre_delete_hook_holds_a_recreation():
    return edited(new_image("shop:2"), given=hooked("preDelete"))


@gives("hook-waiting")
def in_place_hook_holds_an_update():
    return edited(new_image("shop:2"), given=hooked("inPlaceUpdate", updateStrategy=IN_PLACE))


@gives("hook-waiting")
def pre_normal_hook_admits_no_pod():
    return running(lifecycle={"preNormal": HOOK})


@gives("new-pods-unhealthy")
def unscheduled_with_no_pre_normal_hook():
    world = running()
    world.edit(replicas=4)
    for _ in range(3):
        world.step(react=False)
    return world


@gives()
def hook_keys_on_normal_pods():
    return running(**hooked("preDelete"))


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


@gives("update-paused")
def paused():
    return led(rolled("shop:2", paused=True))


@gives("update-paused")
def on_delete():
    return rolled("shop:2", type="OnDelete")


@gives()
def paused_with_every_pod_updated():
    return running(updateStrategy={"paused": True})


@gives("budget-spent-elsewhere")
def updated_pod_on_a_dead_node():
    world = rolled("shop:2", partition=4)
    pod = next(pod for pod in world.pods if pod.containers[0]["image"] == "shop:2")
    world.set_ready(pod, False)
    lose_node(world, pod)
    world.edit(updateStrategy={"partition": 0})
    world.settle(0)
    return world


@gives()
def broken_old_pods_are_updated_for_free():
    world = running(image="never-ready:1")
    world.advance(LONG)
    world.edit(new_image("shop:2"))
    world.step(react=False)
    return unreadable(world, Lease)


@gives("pvc-loss-ahead", after=0)
def recreation_with_claims():
    world = running(claims=True)
    world.edit(new_image("shop:2"))
    return world


@gives("pvc-loss-ahead", after=0)
def scale_in_with_claims():
    world = running(claims=True)
    world.edit(replicas=2)
    return world


@gives("pvc-loss-ahead", after=0)
def pod_named_for_deletion():
    world = running(claims=True)
    world.edit(scaleStrategy={"podsToDelete": [world.pods[0].name]})
    return world


@gives(after=0)
def in_place_update_with_claims():
    world = running(claims=True, updateStrategy=IN_PLACE)
    world.edit(new_image("shop:2"))
    return world


@gives(after=0)
def manual_delete_with_reuse_on():
    world = running(claims=True)
    world.delete(world.pods[0])
    return world


@gives(after=0)
def recreation_with_a_claim_that_is_only_referenced():
    world = running()
    world.add(builders.claim("shared"))
    world.edit(template=template("web", volumes=[{"name": "s", "persistentVolumeClaim": {"claimName": "shared"}}]))
    world.settle()
    world.edit(new_image("shop:2"))
    return world


@gives("inplace-not-possible", after=0)
def env_change_recreates():
    world = running(updateStrategy=IN_PLACE)
    world.edit(with_env())
    return world


@gives("inplace-not-possible")
def env_change_under_in_place_only():
    return led(edited(with_env(), given={"updateStrategy": {"type": "InPlaceOnly"}}))


@gives(after=0)
def env_change_under_recreate():
    world = running()
    world.edit(with_env())
    return world


@gives(after=0)
def resize_in_place():
    def sized(cpu):
        return template("web", containers=[{"name": "app", "image": "shop:1", "resources": {"requests": {"cpu": cpu}}}])

    world = running(template=sized("1"), updateStrategy=IN_PLACE, gates=["InPlaceWorkloadVerticalScaling"])
    world.edit(template=sized("2"))
    return world


@gives("partition-overshot", "partition-holds")
def partition_raised_too_late():
    world = canary()
    world.edit(updateStrategy={"partition": 4})
    world.settle()
    return world


@gives("partition-overshot", "partition-holds")
def three_revisions_at_once():
    world = rolled("shop:2", partition=2)
    world.edit(new_image("shop:3", updateStrategy={"partition": 4}))
    world.settle()
    return world


@gives("status-misleading")
def status_that_counts_wrongly():
    world = running()
    world.patch(world.workload, {"status": {"readyReplicas": 1}})
    return world


@gives("status-misleading")
def failure_condition_after_recovery():
    world = running()
    world.patch(world.workload, {"status": {"conditions": [{"type": "FailedScale", "status": "True"}]}})
    return world


@gives(after=5)
def status_a_moment_behind():
    return status_that_counts_wrongly()


def resized(size):
    changed = builders.patched(DATA_CLAIM, spec={"resources": {"requests": {"storage": size}}})
    return edited(given={"claims": True}, volumeClaimTemplates=[changed])


@gives("claim-template-drift")
def larger_claim_template():
    return resized("2Gi")


@gives("claim-template-drift")
def renamed_claim_template():
    return edited(given={"claims": True}, volumeClaimTemplates=[builders.patched(DATA_CLAIM, metadata={"name": "new"})])


@gives()
def same_size_spelt_differently_with_defaults_and_spare_capacity():
    world = resized("1024Mi")
    world.patch(world.claims[0], {"spec": {"storageClassName": "standard"}, "status": {"capacity": {"storage": "5Gi"}}})
    return world


@gives()
def resize_in_progress():
    world = running(claims=True)
    growing = {
        "spec": {"resources": {"requests": {"storage": "2Gi"}}},
        "status": {"conditions": [{"type": "Resizing"}]},
    }
    world.patch(world.claims[0], growing)
    return world


@gives("pvc-unusable")
def running_on_a_claim_that_is_being_deleted():
    world = running(claims=True)
    world.delete(world.claims[0])
    return world


@gives("pvc-unusable")
def pending_on_a_missing_claim():
    return running(template=template("web", volumes=[{"name": "s", "persistentVolumeClaim": {"claimName": "gone"}}]))


@gives(after=0)
def claim_terminating_with_its_pod():
    world = running(claims=True)
    world.edit(replicas=2)
    world.step(react=False)
    world.step(react=False)
    assert any(claim.is_deleting for claim in world.claims)
    return world


@gives()
def claims_that_may_not_be_read():
    return unreadable(running(claims=True), Claim)


@gives("manager-down", "readiness-gate-unset")
def nobody_sets_the_gates():
    world = running()
    world.edit(replicas=4)
    world.step()
    return world


@gives("new-pods-unhealthy")
def another_controllers_gate():
    return running(template=template("web", readinessGates=[{"conditionType": "example.com/lb"}]))


@gives("new-pods-unhealthy", "scale-throttled")
def scale_out_limited_by_unready_pods():
    return running(image="never-ready:1", scaleStrategy={"maxUnavailable": 1})


@gives("hook-waiting", "scale-throttled")
def scale_in_behind_a_marked_pod():
    world = pre_delete_hook_holds_a_scale_in()
    world.edit(replicas=1)
    world.settle(0)
    return world


@gives(after=60)
def scale_out_that_is_being_paced():
    return scale_out_limited_by_unready_pods()


def protected(world, allowed):
    world.add(builders.budget("pub", allowed=allowed) | {"spec": {"selector": {"matchLabels": {"app": "web"}}}})
    return led(world)


@gives("disruption-denied")
def spent_budget_stops_a_scale_in():
    world = running()
    world.edit(replicas=2)
    return protected(world, 0)


@gives("controller-stalled")
def budget_with_room():
    world = running()
    world.edit(replicas=2)
    return protected(world, 1)


@gives()
def spent_budget_with_nothing_to_disrupt():
    return protected(running(), 0)


@gives("spurious-revision", "update-paused")
def defaults_spelt_out():
    return edited(given={"updateStrategy": {"paused": True}}, template=template("web", dnsPolicy="ClusterFirst"))


@gives("update-paused")
def deliberate_restart_marker():
    marker = {"metadata": {"annotations": {"kubectl.kruise.io/restartedAt": "now"}}}
    return edited(given={"updateStrategy": {"paused": True}}, template=marker)


def with_history(limit):
    world = running()
    for number in range(2, 6):
        world.edit(new_image(f"shop:{number}"))
        world.settle()
    world.edit(revisionHistoryLimit=limit)
    world.patch(world.workload, {"status": {"observedGeneration": world.workload.generation}})
    return world


@gives("history-over-limit")
def unused_revisions_beyond_the_limit():
    return with_history(3)


@gives()
def total_above_the_limit_because_of_the_live_revision():
    return with_history(4)


@gives()
def revisions_of_another_owner():
    world = with_history(3)
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": "db", "controller": True}
    world.patch(world.revisions[0], {"metadata": {"ownerReferences": [owner]}})
    return world


@gives("revision-missing", "partition-holds")
def old_pods_revision_deleted():
    world = canary()
    world.delete(world.revisions[0])
    return world


@gives()
def short_hashes():
    return running(gates=["CloneSetShortHash"])


@gives("terminating-finalizer")
def only_a_terminating_pod_has_the_missing_revision():
    world = hanging()
    world.edit(new_image("shop:2"))
    world.settle()
    world.delete(world.revisions[0])
    return world


@gives("pvc-leftover")
def claim_of_a_replica_that_is_no_longer_wanted():
    world = running(claims=True)
    world.delete(world.pods[0])
    world.edit(replicas=2)
    world.react()
    world.settle()
    return world


@gives(after=0)
def claim_awaiting_its_replacement_pod():
    world = manual_delete_with_reuse_on()
    world.react()
    return world


@gives("orphaned-pods")
def relabelled_pod():
    world = running()
    world.label(world.pods[0], {"app": "debug"})
    world.settle()
    return world


def left_by_an_earlier_web():
    world = running()
    owner = world.workload.owner_reference() | {"uid": "earlier"}
    world.add(builders.pod("web-old", labels={"app": "web"}, ownerReferences=[owner]))
    return world


@gives("orphaned-pods")
def pod_of_a_dead_owner():
    return left_by_an_earlier_web()


@gives(after=5)
def garbage_collection_in_progress():
    return left_by_an_earlier_web()


def deleted_with(finalizer):
    world = running(claims=True)
    world.delete(world.set_finalizers(world.workload, finalizer))
    return world


@gives("owner-being-deleted")
def workload_being_deleted():
    return deleted_with("foregroundDeletion")


@gives("owner-being-deleted")
def definition_being_deleted():
    world = workload_being_deleted()
    return with_evidence(world, cloneset_definition(deletionTimestamp=format_time(world.now)))


@gives()
def deletion_that_orphans():
    return with_evidence(deleted_with("orphan"), cloneset_definition())
