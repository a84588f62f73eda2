"""Manifests of releases and of what they act on."""

from tests.support.manifests import template

CLONESET = ("apps.kruise.io/v1alpha1", "CloneSet")
DEPLOYMENT = ("apps/v1", "Deployment")


def batch_release(*batches, name="web", of=CLONESET, workload="web", metadata=None, **plan):
    """Further keywords are fields of the plan. One that is None is left out."""
    plan = {
        "batches": [{"canaryReplicas": batch} for batch in batches],
        "batchPartition": 0,
        "rolloutID": "r1",
        "enableExtraWorkloadForCanary": False,
        **plan,
    }
    return {
        "apiVersion": "rollouts.kruise.io/v1beta1",
        "kind": "BatchRelease",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {
            "workloadRef": {"apiVersion": of[0], "kind": of[1], "name": workload},
            "releasePlan": {key: value for key, value in plan.items() if value is not None},
        },
    }


def plan_patch(**fields):
    return {"spec": {"releasePlan": fields}}


def deployment(name="web", *, replicas=3, image="shop:1", **spec):
    selector = {"matchLabels": {"app": name}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"replicas": replicas, "selector": selector, "template": template(name, image), **spec},
    }


def autoscaler(of, workload="web"):
    target = {"apiVersion": of[0], "kind": of[1], "name": workload}
    spec = {"scaleTargetRef": target, "maxReplicas": 20}
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": workload},
        "spec": spec,
    }


def kruise_rollout(*steps, name="web", of=CLONESET):
    spec = {
        "workloadRef": {"apiVersion": of[0], "kind": of[1], "name": name},
        "strategy": {"canary": {"steps": [*steps] or [{"replicas": 1}]}},
    }
    return {"apiVersion": "rollouts.kruise.io/v1beta1", "kind": "Rollout", "metadata": {"name": name}, "spec": spec}


def owned_by_rollout(name="web", uid="rollout-uid"):
    owner = {"apiVersion": "rollouts.kruise.io/v1beta1", "kind": "Rollout", "name": name, "uid": uid}
    return {"ownerReferences": [{**owner, "controller": True}]}
