"""Pods that the API server will not admit, and look-alikes."""

from kubectl_kruise.model.event import DRY_RUN_ACCEPTED, DRY_RUN_REFUSED, DRY_RUN_TIMED_OUT, dry_run_event
from kubectl_kruise.model.webhooks import MutatingConfiguration
from tests.diagnose.stories.setups import gives, led, with_evidence
from tests.support.evidence import (
    LONG,
    event,
    pod_webhook,
    running,
    webhook_endpoints,
)
from tests.support.webhooks import rescued

QUOTA = 'pods "web-x" is forbidden: exceeded quota: small'
NO_WEBHOOK = 'failed calling webhook "mpod.kb.io": connection refused'


def lacking_a_pod():
    world = running()
    world.edit(replicas=4)
    world.patch(world.workload, {"status": {"observedGeneration": world.workload.generation}})
    return led(world)


def dry_run(world, reason, message=""):
    return with_evidence(world, dry_run_event(world.workload, reason, message, world.now + LONG))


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
