"""Where did my volume go? kruise-manager's Events are made up here; our own are tested on the sandbox."""

import json
import shlex

import pytest

from kubectl_kruise.kinds.cloneset.view import INSTANCE_LABEL
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.render.style import Style
from kubectl_kruise.render.timeline import timeline_text
from tests.support import builders
from tests.support.evidence import codes, report_of, running
from tests.support.manifests import DATA_PVC, new_image, template
from tests.support.statefulsets import RETENTION, retention, statefulset
from tests.support.timelines import add_event, add_manager, add_volume, story, timeline
from tests.support.world import World


def after(world, *patch, marks=False, **spec):
    """Makes the edit, and leaves kruise-manager's Events. Returns the PVCs that went."""
    pods, pvcs = world.pods, world.pvcs
    world.advance(1000)
    world.edit(*patch, **spec)
    world.settle()
    for pod in (each for each in pods if not world.get(each)):
        if marks:
            message = (
                f"successfully patch pod {pod.name} specified-delete for update(revision {world.revisions[-1].name})"
            )
            add_event(world, world.workload, "SuccessfulUpdatePodReCreate", message)
        add_event(world, world.workload, "SuccessfulDelete", f"succeed to delete pod {pod.name}")
    return [pvc for pvc in pvcs if not world.get(pvc)]


def lines(document):
    return [each["command"] for each in document["commands"]]


def created(document):
    return [json.loads(shlex.split(line)[2]) for line in lines(document) if line.startswith("printf")]


def test_a_recreation_is_named_as_the_cause_with_its_field_manager():
    world = running(pvcs=True)
    lost = after(world, new_image("shop:2"), marks=True)
    add_manager(world, "helm", {"f:template": {"f:spec": {"f:containers": {}}}})
    found = timeline(world)["deletedPVCs"]
    assert [each["name"] for each in found] == [pvc.name for pvc in lost]
    assert len(lost) == 3
    assert {(each["source"], each["by"], each["volumeState"]) for each in found} == {("inferred", None, "not-found")}
    assert found[0]["change"].endswith("changed image shop:1 -> shop:2, last set by field manager helm")


@pytest.mark.parametrize(("had", "has"), [(True, False), (False, True)])
def test_a_recreated_pod_had_the_pvcs_of_its_own_revision(had, has):
    def spec(has_pvcs):
        pod = template("web")
        pod["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}] * has_pvcs
        return {"template": pod, "volumeClaimTemplates": [DATA_PVC] * has_pvcs}

    world = running(**spec(had))
    lost = after(world, marks=True, **spec(has))
    assert [each["name"] for each in timeline(world)["deletedPVCs"]] == [pvc.name for pvc in lost]
    assert len(lost) == 3 * had


@pytest.mark.parametrize(
    ("policy", "state", "verbs"),
    [
        ("Retain", "retained", ["patch", "create", "scale"]),
        ("Delete", "about-to-be-deleted", ["patch"]),
        (None, "not-found", []),
        ("unread", "unknown", []),
    ],
)
def test_whether_the_volume_survives(policy, state, verbs):
    world = running(pvcs=True)
    (pvc,) = after(world, replicas=2)
    if policy == "unread":
        world.snapshot.unknown[Volume] = "forbidden"
    elif policy:
        add_volume(world, pvc, policy)
    document = timeline(world)
    assert [(each["name"], each["volumeState"]) for each in document["deletedPVCs"]] == [(pvc.name, state)]
    assert document["deletedPVCs"][0]["change"] == "spec.replicas is now 2"
    assert [line.partition("kubectl ")[2].split()[0] for line in lines(document)] == verbs


@pytest.mark.parametrize("reuses", [True, False])
def test_a_pvc_is_given_back_to_a_cloneset_only_if_that_would_keep_it(reuses):
    world = running(pvcs=True, scaleStrategy={"disablePVCReuse": not reuses})
    (pvc,) = after(world, replicas=2)
    add_volume(world, pvc)
    (manifest,) = created(timeline(world))
    assert (INSTANCE_LABEL in manifest["metadata"].get("labels", {})) == reuses
    again = world.add(manifest)
    world.edit(replicas=3)
    world.settle()
    assert world.get(again)
    assert bool(world.snapshot.pods_mounting(again)) == reuses


def test_a_pvc_that_has_taken_the_name_is_left_alone():
    world = World.running(statefulset(pvcs=True, **retention(scaled="Delete")), gates=RETENTION)
    (pvc,) = after(world, replicas=2)
    add_volume(world, pvc)
    assert lines(timeline(world, "db"))[-1].endswith("db --current-replicas=2 --replicas=3 -n default")
    after(world, replicas=3)
    document = timeline(world, "db")
    assert [each["metadata"] for each in created(document)] == [{"name": "data-db-2-restored"}]
    assert len(lines(document)) == 2
    # Whoever scaled out again is not named as the cause.
    assert [each["change"] for each in document["deletedPVCs"]] == [None]


def test_a_volume_tells_after_the_workload_and_its_events_are_gone():
    world = World.running(statefulset(pvcs=True))
    pvc = world.pvcs[0]
    for item in list(world.snapshot):
        world.snapshot.remove(type(item), item.namespace, item.name)
    add_volume(world, pvc)
    add_volume(world, builders.view_of(builders.pvc("data-db-old-0", uid="other")))
    for target in ("db", "asts/db", "pod/db-0"):
        assert [each["metadata"] for each in created(timeline(world, target))] == [{"name": "data-db-0"}]


def test_the_volume_of_a_workload_with_a_longer_name_is_not_its_own():
    world = World.running(statefulset(pvcs=True))
    add_volume(world, builders.view_of(builders.pvc("data-old-db-0", uid="other")))
    assert timeline(world, "db")["deletedPVCs"] == []


def test_unread_pvcs_are_not_called_deleted():
    world = running(pvcs=True)
    after(world, replicas=2)
    world.snapshot.unknown[PVC] = "forbidden"
    assert timeline(world)["deletedPVCs"] == []


def test_status_points_to_the_timeline_for_an_hour():
    world = running(pvcs=True)
    (pvc,) = after(world, replicas=2)
    report = report_of(world, after=3500)
    (finding,) = report.all_findings
    assert (finding.code, report.objects[0].verdict.value) == ("pvc-deleted", "Healthy")
    assert pvc.name in finding.summary
    assert finding.commands[0].line == "kubectl kruise timeline cloneset/web -n default"
    assert codes(report_of(world, after=3700)) == []


def test_a_statefulsets_rollout_loses_no_pvc():
    world = World.running(statefulset(pvcs=True, **retention(scaled="Delete")), gates=RETENTION)
    assert after(world, new_image("shop:2")) == []
    assert timeline(world, "db")["deletedPVCs"] == []
    assert "pvc-deleted" not in codes(report_of(world))


def test_a_screen_that_leaves_out_some_steps_does_not_scale_out():
    world = running(pvcs=True, replicas=7)
    for pvc in after(world, replicas=0):
        add_volume(world, pvc)
    short, wide = (timeline_text(story(world), Style(), is_wide=is_wide) for is_wide in (False, True))
    assert (short.count("kubectl create"), short.count("kubectl scale")) == (5, 0)
    assert (wide.count("kubectl create"), wide.count("--current-replicas=0 --replicas=7")) == (7, 1)
