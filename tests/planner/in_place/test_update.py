"""Updating pods where they run."""

import base64
import json

import pytest

from kubectl_kruise.common.hashes import byte_list_hash
from kubectl_kruise.model.in_place_record import GRACE_ANNOTATION, RUNTIME_ANNOTATION, STATE_ANNOTATION
from kubectl_kruise.model.pod import IN_PLACE_GATE, Pod
from kubectl_kruise.planner.plan import Cause
from tests.support.builders import patched
from tests.support.in_place import READS_LABEL
from tests.support.manifests import DATA_PVC, cloneset, new_image
from tests.support.world import World, causes, reasons, uids, written

RESIZING = ["InPlaceWorkloadVerticalScaling"]


def app(image="shop:1", name="app", **fields):
    return {"name": name, "image": image, **fields}


def running(*containers, replicas=1, policy="InPlaceIfPossible", grace=0, metadata=None, **options):
    strategy = {"type": policy, "maxUnavailable": 1, "inPlaceUpdateStrategy": {"gracePeriodSeconds": grace}}
    template = {"metadata": metadata or {}, "spec": {"containers": list(containers or [app()])}}
    manifest = cloneset(replicas=replicas, pvcs=True, updateStrategy=strategy)
    return World.running(patched(manifest, spec={"template": template}), **options)


def change(world, *containers):
    world.edit(template={"spec": {"containers": list(containers)}})


def images(pod):
    return [container["image"] for container in pod.containers]


def cpu(request, limit="4", **fields):
    return app(resources={"requests": {"cpu": request}, "limits": {"cpu": limit}}, **fields)


@pytest.mark.parametrize(
    ("template", "gates", "is_in_place"),
    [
        ({"spec": {"containers": [cpu("1", image="shop:2")]}}, [], True),
        ({"metadata": {"labels": {"tier": "a"}, "annotations": {"note": "b"}}}, [], True),
        ({"spec": {"containers": [cpu("1", args=["-v"])]}}, [], False),
        ({"spec": {"containers": [cpu("1"), app(name="log")]}}, [], False),
        ({"spec": {"initContainers": [app(name="init")]}}, [], False),
        ({"spec": {"containers": [cpu("2")]}}, [], False),
        ({"spec": {"containers": [cpu("2")]}}, RESIZING, True),
        ({"spec": {"containers": [app(resources={"requests": {"cpu": "1"}})]}}, RESIZING, False),
    ],
)
def test_only_images_metadata_and_gated_resizes_keep_the_pod_and_its_pvcs(template, gates, is_in_place):
    world = running(cpu("1"), gates=gates)
    before = uids(world.pods + world.pvcs)
    world.edit(template=template)
    assert world.settle().is_settled
    assert before & uids(world.pods + world.pvcs) == (before if is_in_place else set())
    assert world.status["updatedReadyReplicas"] == 1


def test_a_resize_that_changes_the_qos_class_recreates():
    def sized(request):
        return app(resources={"requests": {"cpu": request, "memory": "1Gi"}, "limits": {"cpu": "2", "memory": "1Gi"}})

    world = running(sized("1"), gates=RESIZING)
    change(world, sized("2"))
    world.settle()
    assert written(world.log, "delete", Pod)


@pytest.mark.parametrize(("gates", "deleted"), [([], 0), (["RecreatePodWhenChangeVCTInCloneSetGate"], 1)])
def test_changed_pvc_templates_force_recreation_only_under_their_gate(gates, deleted):
    world = running(gates=gates)
    larger = patched(DATA_PVC, spec={"resources": {"requests": {"storage": "2Gi"}}})
    world.edit(new_image("shop:2", volumeClaimTemplates=[larger]))
    world.settle()
    assert len(written(world.log, "delete", Pod)) == deleted


def test_in_place_only_names_the_field_and_leaves_the_pod():
    world = running(policy="InPlaceOnly")
    change(world, app(args=["-v"]))
    [reason] = reasons(world.settle())
    assert "spec.template.spec.containers[0].args" in reason
    assert world.condition("FailedUpdate")["message"] == reason
    assert not written(world.log, kind=Pod)


def test_the_pod_is_unready_before_its_image_changes_and_until_the_node_confirms():
    world = running()
    change(world, app("shop:2"))
    world.step(killed_after=2, react=False)
    assert (world.pods[0].has_ready_condition, world.images()) == (False, {"shop:1": 1})
    world.step(react=False)
    assert world.images() == {"shop:2": 1}
    assert causes(world.step(react=False)) == {Cause.IN_PLACE}
    assert world.pods[0].condition(IN_PLACE_GATE) == "False"
    assert world.settle().is_settled


def test_no_pod_is_made_unready_for_an_update_that_admission_would_refuse():
    world = running(replicas=2)
    world.refuse(lambda action: isinstance(action.target, Pod) and not action.subresource)
    change(world, app("shop:2"))
    assert Cause.REFUSED in causes(world.settle())
    assert world.ready_images() == {"shop:1": 2}


def test_a_pod_that_was_made_unready_for_nothing_is_put_back():
    world = running()
    change(world, app("shop:2"))
    world.step(killed_after=2)
    change(world, app("shop:1"))
    world.settle()
    assert world.ready_images() == {"shop:1": 1}


def test_a_stale_plan_cannot_reopen_the_gate_of_a_newer_update():
    world = running()
    change(world, app("shop:2"))
    world.step()
    stale = world.plan()
    world.patch(world.pods[0], {"spec": {"containers": [app("shop:3")]}})
    world.apply(stale)
    assert world.pods[0].condition(IN_PLACE_GATE) == "False"


def test_a_grace_period_drains_the_pod_first_and_runs_out_even_when_paused():
    world = running(grace=30)
    change(world, app("shop:2"))
    plan = world.settle(29)
    assert (causes(plan), plan.wake_at) == ({Cause.GRACE_PERIOD}, world.now + 30)
    assert (world.images(), world.ready_images()) == ({"shop:1": 1}, {})
    world.edit(updateStrategy={"paused": True})
    world.settle()
    assert world.ready_images() == {"shop:2": 1}
    assert GRACE_ANNOTATION not in world.pods[0].annotations


def test_the_grace_annotation_is_written_as_the_manager_writes_it():
    world = running(app(name="web"), app(name="log"), grace=5, metadata={"labels": {"old": "1"}})
    change(world, app("shop:2", "web"), app("shop:2", "log"))
    world.edit(template={"metadata": {"labels": {"old": None, "a": "2"}}})
    world.step()
    patch = base64.b64encode(b'{"metadata":{"labels":{"a":"2","old":null}}}').decode()
    assert world.pods[0].annotations[GRACE_ANNOTATION] == (
        f'{{"revision":"{world.status["updateRevision"]}","containerImages":{{"log":"shop:2","web":"shop:2"}},'
        f'"metaDataPatch":"{patch}","graceSeconds":5}}'
    )


@pytest.mark.parametrize("grace", [0, 5])
def test_dropping_the_templates_last_annotation_spares_those_of_others(grace):
    world = running(metadata={"annotations": {"note": "a"}}, grace=grace)
    world.annotate(world.pods[0], {"theirs": "b"})
    world.edit(template={"metadata": {"annotations": None}})
    world.settle()
    assert world.pods[0].annotations.keys() & {"note", "theirs"} == {"theirs"}


def prioritised(name, priority, image):
    source = {"configMapKeyRef": {"name": "barrier", "key": f"p_{priority}"}}
    return app(image, name, env=[{"name": "KRUISE_CONTAINER_BARRIER", "valueFrom": source}])


def test_containers_are_updated_in_batches_by_launch_priority():
    world = running(prioritised("app", -1, "shop:1"), prioritised("proxy", 0, "proxy:1"))
    change(world, prioritised("app", -1, "shop:2"), prioritised("proxy", 0, "proxy:2"))
    world.step()
    assert images(world.pods[0]) == ["shop:1", "proxy:2"]
    assert world.settle().is_settled
    state = json.loads(world.pods[0].annotations[STATE_ANNOTATION])
    assert [batch["containers"] for batch in state["containerBatchesRecord"]] == [["proxy"], ["app"]]


def test_a_batch_that_never_ran_is_not_lost_to_a_newer_revision():
    world = running(prioritised("app", -1, "shop:1"), prioritised("proxy", 0, "proxy:1"))
    change(world, prioritised("app", -1, "shop:2"), prioritised("proxy", 0, "proxy:never-ready"))
    assert "the next containers wait for proxy to be ready" in reasons(world.settle())[0]
    change(world, prioritised("app", -1, "shop:2"), prioritised("proxy", 0, "proxy:3"))
    assert world.settle().is_settled
    assert images(world.pods[0]) == ["shop:2", "proxy:3"]


def daemon_reports(world, **hashes):
    pod = world.pods[0]
    entry = {"name": "app", "containerID": pod.container_statuses["app"]["containerID"], "hashes": hashes}
    world.annotate(pod, {RUNTIME_ANNOTATION: json.dumps({"containers": [entry]})})


def test_an_env_update_is_complete_once_the_daemon_confirms_it():
    world = running(READS_LABEL, metadata={"labels": {"mode": "a"}})
    daemon_reports(world, extractedEnvFromMetadataHash=1)
    world.edit(template={"metadata": {"labels": {"mode": "b"}}})
    assert "kruise-daemon has not confirmed the new env" in reasons(world.settle())[0]
    daemon_reports(world, extractedEnvFromMetadataHash=byte_list_hash(b'[{"name":"MODE","value":"b"}]'))
    assert world.settle().is_settled


def test_the_daemons_hash_completes_an_update_between_two_tags_of_one_image():
    world = running()
    change(world, app("shop:1-alias"))
    world.step(react=False)
    assert Cause.IN_PLACE in causes(world.plan())
    daemon_reports(world, plainHash=byte_list_hash(b'{"image":"shop:1-alias","name":"app"}'))
    world.step(react=False)
    assert world.pods[0].condition(IN_PLACE_GATE) == "True"


RESTARTS = {"resizePolicy": [{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]}


@pytest.mark.parametrize(
    ("server", "fields", "subresources"),
    [((1, 34), {}, ["resize", ""]), ((1, 31), {}, [""]), ((1, 34), RESTARTS, ["status", "resize", ""])],
)
def test_a_resize_uses_the_servers_own_way_and_drains_only_for_a_restart(server, fields, subresources):
    world = running(cpu("1", **fields), gates=RESIZING, server_version=server)
    change(world, cpu("2", **fields))
    plan = world.step(react=False)
    assert [action.subresource for action in plan.steps[0].actions] == subresources
    assert "the node has not confirmed the new resources" in reasons(world.plan())[0]
    assert world.settle().is_settled
    assert world.pods[0].containers[0]["resources"] == cpu("2")["resources"]


def test_one_pod_with_a_corrupt_record_is_reported_and_the_others_are_updated():
    world = running(replicas=3)
    corrupt = world.annotate(world.pods[0], {STATE_ANNOTATION: "{"})
    change(world, app("shop:2"))
    assert reasons(world.settle()) == [
        f"pod {corrupt.name}: left alone, because metadata.annotations[{STATE_ANNOTATION}] is not JSON"
    ]
    assert world.ready_images() == {"shop:1": 1, "shop:2": 2}
    assert corrupt.name not in written(world.log)
