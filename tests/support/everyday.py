"""Manifests of the kinds that only the everyday commands handle."""

from tests.support.manifests import cloneset


def deployment(name="web", **spec):
    return cloneset(name, **spec) | {"apiVersion": "apps/v1", "kind": "Deployment"}


def rollout(name="web", *, workload=None, steps=({"replicas": 1}, {"replicas": "100%"})):
    workload = workload or cloneset(name)
    reference = {"apiVersion": workload["apiVersion"], "kind": workload["kind"], "name": workload["metadata"]["name"]}
    return {
        "apiVersion": "rollouts.kruise.io/v1beta1",
        "kind": "Rollout",
        "metadata": {"name": name},
        "spec": {"workloadRef": reference, "strategy": {"canary": {"steps": list(steps)}}},
    }
