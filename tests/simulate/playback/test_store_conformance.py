"""The same writes go to the cluster in memory and to the real API server, and must leave the same object."""

import pytest

from kubectl_kruise.controller.writing.writes import send
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.planner.actions import create, delete, merge_patch, pod_patch
from kubectl_kruise.simulate.playback import Rejected, Store
from tests.support import builders
from tests.support.manifests import DATA_PVC, cloneset

HOLD, OTHER = "example.com/hold", "example.com/other"
# Neither the scheduler nor a node touches these, so only the API server answers.
POD = builders.patched(
    builders.pod("it", labels={"a": "1"}),
    spec={
        "schedulerName": "nobody",
        "containers": [
            {"name": "app", "image": "shop:1", "resources": {"requests": {"cpu": "1"}}},
            {"name": "log", "image": "log:1"},
        ],
    },
)
BOUND_POD = builders.patched(POD, spec={"nodeName": "never-existed", "terminationGracePeriodSeconds": 600})
PVC = builders.pvc("it") | {"spec": DATA_PVC["spec"] | {"storageClassName": "unprovisionable"}}
CLONESET = cloneset("it")
REVISION = {
    "apiVersion": "apps/v1",
    "kind": "ControllerRevision",
    "metadata": {"name": "it"},
    "data": {},
    "revision": 1,
}


def merged(patch, **options):
    return lambda now, first: merge_patch(now, patch, "", **options)


def strategic(patch, **options):
    return lambda now, first: pod_patch(now, patch, "", **options)


def deleted(now, first):
    return delete(now, "")


def metadata(**fields):
    return {"metadata": fields}


def container(name="app", **fields):
    return {"spec": {"containers": [{"name": name, **fields}]}}


def conditions(**statuses):
    return {"status": {"conditions": [{"type": name, "status": status} for name, status in statuses.items()]}}


def created_again(manifest):
    return lambda now, first: create(
        builders.view_of(builders.patched(manifest, metadata={"namespace": first.namespace})), ""
    )


RELABEL, HELD, LET_GO = (
    merged(metadata(**each)) for each in ({"labels": {"b": "2"}}, {"finalizers": [HOLD]}, {"finalizers": []})
)
CPU = container(resources={"requests": {"cpu": "2"}})
FOR_ANY_KIND = {
    "labels come and go": [RELABEL, RELABEL, merged(metadata(labels={"a": None, "b": None}))],
    "the name is taken": ["again"],
    "a guard is stale": [
        RELABEL,
        lambda now, first: merge_patch(first, metadata(labels={"c": "3"}), ""),
        lambda now, first: delete(first, "", guarded=True),
        lambda now, first: merge_patch(first, metadata(labels={"c": "3"}), "", guarded=False),
    ],
    "a finalizer holds it": [HELD, deleted, deleted, RELABEL, merged(metadata(finalizers=[HOLD, OTHER])), LET_GO],
}
UNPROTECTED = {
    "it is gone": [deleted, deleted, RELABEL],
    "a successor has its name": [
        deleted,
        "again",
        lambda now, first: delete(first, ""),
        lambda now, first: merge_patch(first, metadata(labels={"c": "3"}), "", guarded=False),
    ],
}
CASES = {
    **{
        f"{each['kind']}: {name}": (each, steps)
        for each in (POD, CLONESET, REVISION)
        for name, steps in (FOR_ANY_KIND | UNPROTECTED).items()
    },
    **{f"PVC: {name}": (PVC, steps) for name, steps in FOR_ANY_KIND.items() if "finalizer" not in name},
    "PVC: its spec has no generation": (PVC, [merged({"spec": {"volumeName": "pv"}})]),
    "an image changes": (POD, [strategic(container("log", image="log:2"))] * 2),
    "a container cannot be added": (POD, [strategic(container("new", image="new:1"))]),
    "resources change only by a resize": (POD, [strategic(CPU), strategic(CPU, subresource="resize")]),
    "a resize changes nothing else": (POD, [strategic(CPU | metadata(labels={"b": "2"}), subresource="resize")]),
    "finalizers merge": (
        POD,
        [
            HELD,
            strategic(metadata(finalizers=[OTHER])),
            strategic(metadata(**{"$deleteFromPrimitiveList/finalizers": [HOLD, OTHER]})),
        ],
    ),
    "conditions merge": (
        POD,
        [
            strategic(conditions(**each), subresource="status")
            for each in ({"a": "True"}, {"b": "True"}, {"a": "False"})
        ],
    ),
    "a pod's status has its own endpoint": (
        POD,
        [
            strategic(conditions(a="True")),
            strategic(
                conditions(a="True") | container(image="shop:2") | metadata(labels={"b": "2"}), subresource="status"
            ),
        ],
    ),
    "a pod on a node has a grace period": (BOUND_POD, [deleted, deleted, RELABEL]),
    "a pod that has ended has none": (
        BOUND_POD,
        [strategic({"status": {"phase": "Failed"}}, subresource="status"), deleted],
    ),
    "only the spec counts for the generation": (CLONESET, [merged({"spec": {"replicas": 5}})] * 2 + [RELABEL]),
    "a workload's status has its own endpoint": (
        CLONESET,
        [
            merged({"status": {"replicas": 1}}),
            merged(
                {"status": {"replicas": 2}, "spec": {"replicas": 9}} | metadata(labels={"b": "2"}), subresource="status"
            ),
        ],
    ),
    "a status cannot be created": (CLONESET | {"status": {"replicas": 7}}, []),
    "a revision is renumbered, and its data fixed": (REVISION, [merged({"revision": 2}), merged({"data": {"a": 1}})]),
}


def seen(item):
    """What planners read, less the defaults and the values that each server makes up."""
    if item is None:
        return None
    return {
        "generation": item.metadata.get("generation"),
        "labels": item.metadata.get("labels"),
        "finalizers": sorted(item.finalizers),
        "deleting": (item.is_deleting, item.metadata.get("deletionGracePeriodSeconds")),
        "containers": [
            (each["name"], each["image"], each.get("resources") or {}) for each in item.spec.get("containers", ())
        ],
        "replicas": (item.spec.get("replicas"), item.status.get("replicas")),
        "revision": (item.raw.get("revision"), item.raw.get("data")),
        "phase": item.status.get("phase"),
        "conditions": {
            each["type"]: each["status"]
            for each in item.status.get("conditions") or ()
            if each["type"] != "PodScheduled"
        },
    }


def play(manifest, steps, namespace, write, read):
    """For each write: whether it was accepted, whether the version moved, and the object after it."""
    first = last = builders.view_of(builders.patched(manifest, metadata={"namespace": namespace}))
    story = []
    for position, step in enumerate(["again", *steps]):
        try:
            write((created_again(manifest) if step == "again" else step)(last, first))
            is_accepted = True
        except (Rejected, KubeError):
            is_accepted = False
        now = read(first)
        story.append((is_accepted, bool(now) and now.resource_version != last.resource_version, seen(now)))
        first, last = first if position else now, now or last
    return story


@pytest.mark.parametrize("case", CASES)
def test_the_store_answers_as_the_api_server_does(cluster, case):
    store = Store([], cluster.client.now())

    def write(action):
        send(cluster.client, action, action.target.resource_version if action.is_guarded else None)

    def read(item):
        found = cluster.get(item.served, item.name)
        return found and type(item)(found)

    real = play(*CASES[case], cluster.namespace, write, read)
    in_memory = play(
        *CASES[case],
        cluster.namespace,
        store.apply,
        lambda item: store.snapshot.get(type(item), item.namespace, item.name),
    )
    assert real[0][0], "the object could not be created"
    for position, (ours, theirs) in enumerate(zip(in_memory, real, strict=True)):
        assert ours == theirs, f"after write {position}"
