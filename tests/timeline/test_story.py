"""What a timeline tells of edits, rollouts, pods and nodes, and what it refuses to make up."""

import pytest

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.controller_events import PodVerb, pod_write, revision_in
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.render.style import Style
from kubectl_kruise.render.timeline import timeline_text
from tests.support import builders
from tests.support.evidence import running
from tests.support.manifests import new_image
from tests.support.timelines import add_event, add_manager, story, timeline, told

IN_PLACE = {"type": "InPlaceIfPossible", "maxUnavailable": "100%"}
CONTAINERS = {"f:template": {"f:spec": {"f:containers": {}}}}


def rolled(world, image):
    world.advance(100)
    world.edit(new_image(image))
    world.settle()
    return world


@pytest.mark.parametrize(
    ("verb", "message", "pod", "revision", "unnamed"),
    [
        ("CREATE", "succeed to create pod web-x7k2p", "web-x7k2p", "", 0),
        ("CREATE", "Created pod: agent-x7k2p", "agent-x7k2p", "", 0),
        ("DELETE", "delete Pod db-2 in StatefulSet db successful", "db-2", "", 0),
        ("DELETE", "(combined from similar events): succeed to delete pod web-x7k2p", "web-x7k2p", "", 6),
        ("UPDATE_IN_PLACE", "successfully update pod db-2 in-place(revision db-6f4)", "db-2", "db-6f4", 0),
        (
            "MARK_FOR_RECREATION",
            "successfully patch pod w-b specified-delete for update(revision w-6)",
            "w-b",
            "w-6",
            0,
        ),
        ("DELETE", "delete pod/db-2: recreate at db-6f4: a field changed, and 9 more like it", "db-2", "db-6f4", 9),
        ("CREATE", "create Claim data-db-2 Pod db-2 in StatefulSet db success", None, "", 0),
        ("CREATE", "create persistentvolumeclaim/data-db-2: for pod/db-2", None, "", 0),
    ],
)
def test_each_controllers_words_are_understood(verb, message, pod, revision, unnamed):
    raw = {"metadata": {"name": "one"}, "reason": PodVerb[verb].value, "message": message, "count": 7}
    write = pod_write(Event(raw | ({"reportingComponent": "kubectl-kruise"} if "/" in message else {})))
    assert (write and write.pod, revision_in(message), write.unnamed if write else 0) == (pod, revision, unnamed)


def test_five_hundred_pods_doing_one_thing_make_one_line():
    world = rolled(running(replicas=500, updateStrategy=IN_PLACE), "shop:2")
    add_event(
        world, world.workload, "SuccessfulUpdatePodInPlace", f"successfully update pod {world.pods[0].name} in-place"
    )
    lines = [(each["object"], each["what"], each["by"]) for each in timeline(world)["entries"] if each["count"] > 1]
    # One Event does not tell who updated the others.
    assert lines == [("500 pods", "created", None), ("500 pods", "updated in place to revision 2", None)]
    assert len(timeline_text(story(world), Style()).splitlines()) < 15


def test_no_line_reaches_across_a_rollout():
    world = running()
    for image in ("shop:2", "shop:3"):
        old = world.pods
        rolled(world, image)
        for pod in old:
            add_event(world, world.workload, "SuccessfulDelete", f"succeed to delete pod {pod.name}")
    assert [(each["object"], each["by"]) for each in told(timeline(world), "deleted")] == [
        ("3 pods", "cloneset-controller")
    ] * 2


def test_a_change_is_laid_to_a_field_manager_only_while_it_stands():
    world = rolled(rolled(running(), "shop:2"), "shop:3")
    add_manager(world, "kubectl-create", {"f:template": {"f:spec": {}}})
    add_manager(world, "kubectl-set", CONTAINERS)
    first, second = told(timeline(world), "rollout began")
    assert (first["by"], first["source"]) == (None, "recorded")
    assert (second["by"], second["source"]) == ("kubectl-set", "inferred")
    assert second["what"].endswith("image shop:2 -> shop:3")

    add_manager(world, "argocd", CONTAINERS, operation="Apply")
    assert [each["by"] for each in told(timeline(world), "rollout began")] == [None, None]


def test_no_value_but_an_image_or_a_number_is_shown():
    world = running()
    container = {"name": "app", "image": "shop:1", "env": [{"name": "KEY", "value": "s3cr3t"}]}
    world.edit(template={"spec": {"containers": [container], "hostname": "s3cr3t"}})
    world.settle()
    add_manager(world, "helm", {"f:replicas": {}, "f:template": {"f:spec": {"f:hostname": {}}}})
    add_event(world, world.workload, "FailedCreate", 'failed to create pod: denied, pod: {"value":"s3cr3t"}')
    document = timeline(world)
    assert told(document, "containers[0].env")
    assert told(document, "spec.replicas (now 3)")
    assert told(document, "denied")
    assert "s3cr3t" not in str(document)


def test_a_scale_has_no_time_and_gets_none():
    world = running()
    add_manager(world, "kubectl", {"f:replicas": {}}, subresource="scale", time=None)
    last = timeline(world, since=world.now + 5)["entries"][-1]
    assert (last["time"], last["by"], last["what"][:6]) == (None, "kubectl", "scaled")


def test_a_pause_is_told_and_the_rollout_has_no_end():
    world = running()
    world.advance(100)
    world.edit(new_image("shop:2", updateStrategy={"paused": True}))
    world.settle()
    add_manager(world, "kubectl-rollout", {"f:updateStrategy": {"f:paused": {}}})
    assert [each["by"] for each in told(timeline(world), "paused; ")] == ["kubectl-rollout"]
    assert not told(timeline(world), "had ended")
    world.edit(updateStrategy={"paused": False})
    world.settle()
    assert [each["source"] for each in told(timeline(world), "had ended")] == ["inferred"]


@pytest.mark.parametrize("has_time", [True, False])
def test_a_rollback_has_the_time_of_its_renumbering_or_none(has_time):
    world = running()
    born_at = format_time(world.now)
    rolled(rolled(world, "shop:2"), "shop:1")
    undone_at = format_time(world.now) if has_time else None
    world.revisions[-1].metadata["managedFields"] = [{"time": undone_at, "fieldsV1": {"f:revision": {}}}]
    document = timeline(world)
    assert [each["time"] for each in told(document, " recorded")] == [born_at]
    assert "image shop:1 -> shop:2" in told(document, "rollout began")[0]["what"]
    assert [(each["time"], each["what"][-22:]) for each in told(document, "went back")] == [
        (undone_at, "image shop:2 -> shop:1")
    ]


def test_restarts_evictions_and_a_lost_node():
    world = running()
    world.advance(100)
    now, (crashed, evicted, _) = format_time(world.now), world.pods
    ended = {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": now}}
    world.patch(crashed, {"status": {"containerStatuses": [{"name": "app", "restartCount": 1, "lastState": ended}]}})
    world.patch(evicted, {"status": {"phase": "Failed", "reason": "Evicted"}})
    lost = {"status": {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": now}]}}
    world.patch(world.snapshot.get(Node, "", crashed.node_name), lost)
    lines = {(each["time"], each["object"], each["what"]) for each in timeline(world)["entries"]}
    assert lines >= {
        (now, repr(crashed), "container app restarted after OOMKilled (exit code 137)"),
        (None, repr(evicted), "evicted by its node"),
        (now, f"node/{crashed.node_name}", "lost: it stopped reporting"),
    }


def test_a_deleted_pod_and_a_deleted_workload_are_told_from_events():
    world = running()
    web, pod = world.workload, world.pods[0]
    add_event(world, web, "SuccessfulCreate", f"succeed to create pod {pod.name}")
    world.advance(100)
    add_event(world, pod, "Killing", "Stopping container app", by="kubelet")
    for item in [each for each in world.snapshot if not isinstance(each, Event | Node)]:
        world.snapshot.remove(type(item), item.namespace, item.name)
    for target in ("web", "cloneset/web", f"pod/{pod.name}", pod.name):
        (stop,) = told(timeline(world, target), "stopped, and is gone")
        assert (stop["time"], stop["object"], stop["by"]) == (format_time(world.now), repr(pod), None)
    assert [(each["time"], each["by"]) for each in told(timeline(world), "gone; nothing records")] == [(None, None)]
    for other in ("asts/web", "ads/web", "we"):
        with pytest.raises(UserError, match="not found in namespace default"):
            timeline(world, other)


def test_the_pods_of_a_namesake_are_not_taken_for_its_own():
    world = running()
    gone = builders.view_of(builders.pod("web-bcdfg", uid="gone"))
    add_event(world, gone, "BackOff", "Back-off restarting", by="kubelet", type="Warning")
    assert [each["source"] for each in told(timeline(world), "BackOff")] == ["inferred"]
    world.add(builders.pod("web-hjklm", ownerReferences=[{"kind": "Job", "name": "web", "uid": "job"}]))
    assert not told(timeline(world), "BackOff")


def test_what_could_not_be_read_is_a_gap_and_proves_no_deletion():
    world = running()
    add_event(world, world.workload, "SuccessfulCreate", "succeed to create pod web-bcdfg")
    assert told(timeline(world), "gone")
    world.snapshot.unknown[Pod] = "pods is forbidden"
    assert not told(timeline(world), "gone")
    assert "Not read: pods (forbidden)." in timeline(world)["gaps"]


def test_a_malformed_field_costs_one_part_and_text_is_escaped():
    world = running()
    world.workload.status["conditions"] = ["broken"]
    add_event(world, world.workload, "Odd", "\x1b[2Jwipe", by="\x1b[31m")
    text = timeline_text(story(world), Style())
    assert "a field is malformed" in text
    assert "3 pods" in text
    assert "wipe" in text
    assert "\x1b" not in text
