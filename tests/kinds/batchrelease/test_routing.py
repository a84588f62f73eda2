import json

import pytest

from kubectl_kruise.common.patches import patched
from kubectl_kruise.controller.observing.routing import woken
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.view import BatchRelease
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.model.snapshot import Snapshot

NOW = "2026-01-01T00:00:00Z"


class Game(Object):
    resource = Resource("games.example.com", "v1", "games", "Game")


def make(view, name, *, owner=None, controlled_by=None, spec=None, namespace="shop", **metadata):
    metadata = {
        "name": name,
        "namespace": namespace,
        "uid": f"{view.__name__}-{name}",
        "resourceVersion": "1",
        **metadata,
    }
    if owner:
        metadata["ownerReferences"] = [owner.owner_reference()]
    if controlled_by:
        metadata["annotations"] = control(controlled_by)
    return view({"apiVersion": view.resource.api_version, "metadata": metadata, "spec": spec or {}})


def control(controlled_by, **changes):
    return {
        CONTROL_ANNOTATION: controlled_by
        if isinstance(controlled_by, str)
        else json.dumps(controlled_by.owner_reference() | changes)
    }


def release(name, view, workload="web", api_version=None, **options):
    reference = {"apiVersion": api_version or view.resource.api_version, "kind": view.resource.kind, "name": workload}
    return make(BatchRelease, name, spec={"workloadRef": reference}, **options)


def pod(owner, **labels):
    return make(Pod, "pod", owner=owner, labels=labels or {"controller-revision-hash": "a"})


def edited(item, patch):
    return type(item)(patched(patched(item.raw, patch), {"metadata": {"resourceVersion": "2"}}))


def wakes(old, new, *others):
    """Of two objects of one name, the later is the one in the snapshot."""
    snapshot = Snapshot([FIRST, SECOND, WEB, *others, *filter(None, [new])])
    if new is None:
        snapshot.remove(type(old), old.namespace, old.name)
    return sorted(each.name for each in woken([KINDS.of(BatchRelease)], old, new, snapshot))


FIRST, SECOND = release("first", CloneSet), release("second", CloneSet, api_version="apps.kruise.io/v1beta1")
WEB, UNCONTROLLED = make(CloneSet, "web", controlled_by=FIRST), make(CloneSet, "web")
BOTH = ["first", "second"]


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}, ["first"]),
        ({"metadata": {"labels": {"controller-revision-hash": "b"}}}, ["first"]),
        ({"metadata": {"deletionTimestamp": NOW}}, ["first"]),
        ({"metadata": {"ownerReferences": None}}, ["first"]),
        ({"metadata": {"labels": {"other": "label"}}}, []),
        ({"status": {"podIP": "10.0.0.1"}}, []),
    ],
    ids=["ready", "revision", "terminating", "orphaned", "label", "address"],
)
def test_a_pod_wakes_its_release_when_readiness_revision_or_existence_change(patch, expected):
    assert wakes(pod(WEB), edited(pod(WEB), patch)) == expected


def test_pods_with_no_hash_label_never_share_a_revision():
    assert wakes(pod(WEB, app="web"), edited(pod(WEB, app="web"), {})) == ["first"]


@pytest.mark.parametrize("item", [pod(WEB), WEB], ids=["pod", "workload"])
def test_creation_and_deletion_always_wake_and_a_resync_never_does(item):
    assert (wakes(None, item), wakes(item, None), wakes(item, item)) == (["first"], ["first"], [])


@pytest.mark.parametrize(
    ("owner", "others"),
    [
        (None, []),
        (make(CloneSet, "missing"), []),
        (make(CloneSet, "web", uid="a predecessor"), []),
        (UNCONTROLLED, [UNCONTROLLED]),
        (make(CloneSet, "api"), [make(CloneSet, "api")]),
    ],
    ids=["no owner", "owner missing", "owner replaced", "not controlled yet", "another workload"],
)
def test_an_unrelated_pod_wakes_nothing(owner, others):
    assert wakes(None, pod(owner), *others) == []


API = release("api", Deployment, "api")
FOREIGN = make(Game, "operator")


@pytest.mark.parametrize(
    "top",
    [
        make(Deployment, "api", controlled_by=API),
        make(Deployment, "api", controlled_by="{malformed"),
        make(Deployment, "api", controlled_by=API, owner=FOREIGN),
        make(Deployment, "api-canary", controlled_by=API, owner=API),
    ],
    ids=["stable", "searched by the top", "foreign owner", "canary"],
)
def test_the_owner_chain_ends_at_the_first_controlled_object(top):
    replica_set = make(ReplicaSet, "api-1", owner=top)
    assert wakes(None, pod(replica_set), API, FOREIGN, top, replica_set) == ["api"]
    assert wakes(replica_set, edited(replica_set, {"status": {"readyReplicas": 1}}), API, top) == ["api"]


def test_the_owner_chain_ends_at_a_workload_in_progress_and_survives_a_cycle():
    middle = make(Game, "middle", owner=WEB, annotations={IN_PROGRESS_ANNOTATION: "{}"})
    looped = make(Game, "looped", owner=make(Game, "looped"))
    assert wakes(None, pod(middle), middle) == wakes(None, pod(looped), looped) == []


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"metadata": {"generation": 2}}, ["first"]),
        *(({"status": {field: 1}}, ["first"]) for field in ("replicas", "readyReplicas", "availableReplicas")),
        *(({"status": {field: 1}}, ["first"]) for field in ("updatedReplicas", "updatedReadyReplicas")),
        *(({"status": {field: "x"}}, ["first"]) for field in ("updateRevision", "currentRevision", "daemonSetHash")),
        ({"status": {"observedGeneration": 1}}, ["first"]),
        ({"status": {"conditions": []}}, []),
        ({"metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}}}, []),
    ],
)
def test_a_workload_wakes_its_controlling_release_when_its_generation_or_progress_change(patch, expected):
    assert wakes(WEB, edited(WEB, patch)) == expected


def test_a_change_of_control_alone_wakes_the_old_controlling_release_and_the_new():
    assert wakes(WEB, edited(WEB, {"metadata": {"annotations": control(SECOND)}})) == BOTH


@pytest.mark.parametrize(
    "annotations",
    [
        {},
        control("{malformed"),
        control("[]"),
        control(FIRST, uid="an earlier release of this name"),
        control(FIRST, name="gone"),
        control(FIRST, apiVersion="rollouts.kruise.io/v1alpha1"),
        control(FIRST, kind="Rollout"),
    ],
)
def test_without_a_sound_control_every_release_that_names_the_workload_wakes(annotations):
    bystanders = [
        release("other name", CloneSet, "api"),
        release("other kind", Deployment),
        release("other group", CloneSet, api_version="example.com/v1"),
        release("other namespace", CloneSet, namespace="bank"),
        release("unparsable", CloneSet, api_version="a/b/c"),
        make(BatchRelease, "no reference"),
    ]
    assert wakes(None, make(CloneSet, "web", annotations=annotations), *bystanders) == BOTH


def test_a_kind_that_we_cannot_release_is_routed_all_the_same():
    chess = release("chess", Game)
    controlled = make(Game, "web", controlled_by=chess)
    assert wakes(None, make(Game, "web"), chess) == wakes(None, pod(controlled), chess, controlled) == ["chess"]


def test_a_new_canary_wakes_the_very_release_that_awaits_it():
    assert wakes(None, make(Deployment, "api-canary", owner=API), API) == ["api"]
    namesake = release("api", Deployment, "api", uid="an earlier one")
    assert wakes(None, make(Deployment, "api-canary", owner=namesake, controlled_by=namesake), API) == []


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"metadata": {"generation": 2}}, BOTH),
        ({"metadata": {"annotations": {"a": "b"}}}, BOTH),
        ({"metadata": {"deletionTimestamp": NOW}}, BOTH),
        ({"status": {"phase": "Completed"}}, ["second"]),
        ({"status": {"canaryStatus": {"batchState": "Ready"}}}, []),
        ({"metadata": {"labels": {"a": "b"}}}, []),
    ],
)
def test_a_release_wakes_on_its_own_spec_and_its_rival_on_its_phase(patch, expected):
    assert wakes(FIRST, edited(FIRST, patch)) == expected


def test_a_release_wakes_when_it_is_created_or_deleted():
    assert wakes(None, API) == wakes(API, None) == ["api"]
