import json
from contextlib import contextmanager

import pytest

from kubectl_kruise.kube.watch import Changed, Deleted, Listed, Watch
from kubectl_kruise.model.resources import PODS, REVISIONS
from tests.support import recordings
from tests.support.manifests import cloneset, new_image
from tests.support.watching import Running, is_ready, is_staying, names, uids

STATE = "lifecycle.apps.kruise.io/state"
IN_PLACE = {"type": "InPlaceIfPossible", "maxUnavailable": 1}


@contextmanager
def every_headcount(cluster):
    """Collects how many pods there are, and how many are ready, after each change to any pod."""
    pods, counts = {}, []

    def note(event):
        if isinstance(event, Listed):
            pods.update({pod["metadata"]["uid"]: pod for pod in event.items})
        elif isinstance(event, Changed):
            pods[event.item["metadata"]["uid"]] = event.item
        elif isinstance(event, Deleted):
            del pods[event.item["metadata"]["uid"]]
        staying = list(filter(is_staying, pods.values()))
        counts.append((len(staying), sum(map(is_ready, staying))))

    watch = Watch(cluster.client, PODS, cluster.namespace, note)
    watch.start()
    try:
        cluster.eventually(lambda: counts)
        yield counts
    finally:
        watch.stop()


def test_a_recreate_rollout_replaces_pods_and_pvcs_within_the_budget(cluster):
    web = Running(cluster, cloneset(replicas=4, pvcs=True, updateStrategy={"maxUnavailable": 1}))
    web.settle()
    old_pvcs = names(web.pvcs())

    with every_headcount(cluster) as counts:
        web.edit(new_image("shop:2"))
        web.settle()

    assert web.ready_images() == {"shop:2": 4}
    assert min(ready for _, ready in counts) == 3
    assert max(total for total, _ in counts) == 4
    assert not set(old_pvcs) & set(names(web.pvcs()))


@pytest.mark.parametrize("cluster", ["kruise-1.9.0", "ours"], indirect=True)
def test_an_in_place_rollout_keeps_every_pod_and_pvc(cluster):
    web = Running(cluster, cloneset(replicas=4, pvcs=True, updateStrategy=IN_PLACE))
    web.settle()
    before = uids(web.pods() + web.pvcs())

    with every_headcount(cluster) as counts:
        web.edit(new_image("shop:2"))
        web.settle()

    assert web.ready_images() == {"shop:2": 4}
    assert uids(web.pods() + web.pvcs()) == before
    assert min(ready for _, ready in counts) == 3
    assert {pod["metadata"]["labels"][STATE] for pod in web.pods()} == {"Normal"}


def test_a_surge_rollout_never_takes_a_pod_away_first(cluster):
    web = Running(cluster, cloneset(updateStrategy={"maxUnavailable": 0, "maxSurge": 1}))
    web.settle()

    with every_headcount(cluster) as counts:
        web.edit(new_image("shop:2"))
        web.settle()

    assert web.ready_images() == {"shop:2": 3}
    assert min(ready for _, ready in counts) == 3
    assert max(total for total, _ in counts) == 4


def test_a_canary_holds_at_its_partition_and_keeps_its_share_when_scaled(cluster):
    web = Running(cluster, cloneset(replicas=5, updateStrategy=IN_PLACE | {"partition": "80%"}))
    web.settle()

    web.edit(new_image("shop:2"))
    assert "partition 80% of 5 keeps 4 pods old" in web.settle().stdout
    assert web.ready_images() == {"shop:1": 4, "shop:2": 1}

    web.edit({"spec": {"replicas": 10}})
    web.settle()
    assert web.ready_images() == {"shop:1": 8, "shop:2": 2}


def test_a_bad_image_costs_one_pod_and_going_back_renumbers_the_old_revision(cluster):
    web = Running(cluster, cloneset(updateStrategy=IN_PLACE))
    web.settle()
    [first] = names(web.revisions())

    web.edit(new_image("shop:unpullable"))
    cluster.kruise("reconcile --once")
    stalled = cluster.kruise("reconcile --until-settled --timeout 3s", check=False)
    assert stalled.returncode == 1
    assert "not settled after 3s" in stalled.stderr
    assert "new-pods-unhealthy" in stalled.stderr
    assert web.ready_images() == {"shop:1": 2}

    web.edit(new_image("shop:1"))
    web.settle()
    assert web.ready_images() == {"shop:1": 3}
    assert [(each["metadata"]["name"] == first, each["revision"]) for each in web.revisions()] == [
        (False, 2),
        (True, 3),
    ]


def test_timers_end_the_grace_period_and_min_ready_seconds(cluster):
    strategy = IN_PLACE | {"inPlaceUpdateStrategy": {"gracePeriodSeconds": 2}}
    web = Running(cluster, cloneset(replicas=1, minReadySeconds=1, updateStrategy=strategy))
    web.settle()

    web.edit(new_image("shop:2"))
    assert "the grace period is over" in web.settle().stdout
    assert web.read()["status"]["updatedAvailableReplicas"] == 1


def test_hooks_hold_an_update_and_a_deletion(cluster):
    hook = {"finalizersHandler": ["example.com/traffic"], "markPodNotReady": True}
    manifest = cloneset(replicas=1, updateStrategy=IN_PLACE, lifecycle={"inPlaceUpdate": hook, "preDelete": hook})
    manifest["spec"]["template"]["metadata"]["finalizers"] = ["example.com/traffic"]
    web = Running(cluster, manifest)
    web.settle()
    [name] = names(web.pods())
    loop = cluster.start_kruise("reconcile")

    def held_in(state):
        cluster.eventually(lambda: f"in {state} until" in loop.stdout)
        pod = cluster.get(PODS, name)
        assert pod["metadata"]["labels"][STATE] == state
        return pod

    web.edit(new_image("shop:2"))
    pod = held_in("PreparingUpdate")
    assert (pod["spec"]["containers"][0]["image"], is_ready(pod)) == ("shop:1", False)
    web.drop_finalizers(name)
    assert held_in("Updated")["spec"]["containers"][0]["image"] == "shop:2"
    cluster.patch(PODS, name, {"metadata": {"finalizers": ["example.com/traffic"]}})
    cluster.eventually(lambda: web.read()["status"]["availableReplicas"] == 1)

    web.edit({"spec": {"replicas": 0}})
    pod = held_in("PreparingDelete")
    assert (is_staying(pod), is_ready(pod)) == (True, False)
    web.drop_finalizers(name)
    cluster.eventually(lambda: cluster.get(PODS, name) is None)


def test_a_resize_goes_through_the_resize_subresource_and_restarts_nothing(cluster):
    def with_cpu(cpu):
        return [{"name": "app", "image": "shop:1", "resources": {"requests": {"cpu": cpu}, "limits": {"cpu": "4"}}}]

    manifest = cloneset(replicas=1, updateStrategy=IN_PLACE)
    manifest["spec"]["template"]["spec"]["containers"] = with_cpu("1")
    web = Running(cluster, manifest)
    web.settle()
    before = uids(web.pods())

    web.edit({"spec": {"template": {"spec": {"containers": with_cpu("2")}}}})
    web.settle("--feature-gates=InPlaceWorkloadVerticalScaling=true")

    [pod] = web.pods()
    assert uids([pod]) == before
    [container] = pod["status"]["containerStatuses"]
    assert (container["resources"]["requests"], container["restartCount"]) == ({"cpu": "2"}, 0)


def test_history_is_capped_at_the_limit(cluster):
    web = Running(cluster, cloneset(replicas=0, revisionHistoryLimit=1))
    cluster.start_kruise("reconcile")
    for generation in range(2, 6):
        cluster.eventually(web.is_observed)
        web.edit(new_image(f"shop:{generation}"))

    cluster.eventually(lambda: [revision["revision"] for revision in web.revisions()] == [4, 5])


def test_the_stored_bytes_and_names_are_those_that_the_manager_wrote(cluster):
    cases = recordings.revisions("CloneSet")
    for case in cases:
        cluster.create(case["submitted"] | {"spec": case["storedSpec"]})

    cluster.kruise("reconcile --once --kruise-version 1.6")

    assert names(cluster.list(REVISIONS)) == sorted(case["revision"]["name"] for case in cases)
    for case in cases:
        path = "/" + "/".join(REVISIONS.path(cluster.namespace, case["revision"]["name"]))
        stored = cluster.client.read_bytes(path, accept="application/vnd.kubernetes.protobuf")
        assert as_go_writes(case["revision"]["data"]) in stored, case["case"]


def as_go_writes(data):
    text = json.dumps(data, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    for character in "<>&\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text.encode()
