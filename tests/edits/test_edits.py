from copy import deepcopy

import pytest

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits import containers, manifests, pods
from kubectl_kruise.edits.pausing import paused, resumed
from kubectl_kruise.edits.refusal import EditRefused
from kubectl_kruise.kinds.advancedcronjob.edits import job_of_cron
from kubectl_kruise.kinds.cloneset.edits import Migration, cloneset_from, without_pods
from kubectl_kruise.kinds.containerrecreaterequest.edits import recreate_request
from kubectl_kruise.kinds.deployment.edits import replica_set_to_restore, restored_from
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.edits import approved, stepped_back
from kubectl_kruise.model.injection import WORKING_SIDECARS
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, ADVANCED_STATEFULSETS, CLONESETS
from tests.support.builders import patched, pod
from tests.support.everyday import deployment, rollout
from tests.support.manifests import cloneset, template

ENV = [{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}]
POD_SPEC = {
    "containers": [{"name": "app", "image": "shop:1", "env": ENV}, {"name": "proxy", "image": "envoy:1"}],
    "initContainers": [{"name": "setup", "image": "setup:1"}],
}
WEB = cloneset(template=template("web", **POD_SPEC))


@pytest.fixture(autouse=True)
def no_edit_changes_its_input():
    before = deepcopy(WEB)
    yield
    assert before == WEB


def field_by_container(item, field):
    found = (*containers.containers_of(item), *containers.containers_of(item, "initContainers"))
    return {each["name"]: each[field] for each in found if field in each}


@pytest.mark.parametrize(
    ("spelling", "resource"),
    [
        *((word, CLONESETS) for word in ("clone", "CloneSet", "clonesets.apps.kruise.io")),
        ("CloneSet.v1alpha1.apps.kruise.io", CLONESETS),
        *((word, ADVANCED_STATEFULSETS) for word in ("asts", "statefulset.apps.kruise.io")),
        *((word, ADVANCED_DAEMONSETS) for word in ("ads", "daemon")),
        *((word, None) for word in ("statefulset", "sts", "DaemonSets", "statefulsets.apps", "rollouts.argoproj.io")),
    ],
)
def test_a_bare_native_word_never_means_a_kruise_kind(spelling, resource):
    assert KINDS.written(spelling, KINDS.custom) == resource


@pytest.mark.parametrize(
    ("pairs", "images", "complaints"),
    [
        (["app=x"], {"app": "x", "proxy": "envoy:1", "setup": "setup:1"}, 0),
        (["*=x"], {"app": "x", "proxy": "x", "setup": "x"}, 0),
        (["setup=x", "ghost=y"], {"app": "shop:1", "proxy": "envoy:1", "setup": "x"}, 1),
    ],
)
def test_images_are_set_by_container_name(pairs, images, complaints):
    edited, errors = containers.with_images(WEB, containers.parse_images(pairs))
    assert (field_by_container(edited, "image"), len(errors)) == (images, complaints)


def test_a_sidecarset_keeps_its_containers_outside_a_template():
    sidecars = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "SidecarSet", "spec": POD_SPEC}
    assert containers.with_images(sidecars, {"proxy": "x"}, "spec")[0]["spec"]["containers"][1]["image"] == "x"


@pytest.mark.parametrize("pairs", [[], ["app="], ["=x"], ["app= x"], ["*=x", "app=y"]])
def test_bad_image_pairs_are_refused(pairs):
    with pytest.raises(UserError):
        containers.parse_images(pairs)


@pytest.mark.parametrize(
    ("pattern", "words", "expected"),
    [
        ("app", ["A=2"], {"app": [{"name": "A", "value": "2"}, ENV[1]]}),
        ("app", ["A-", "C=x=y-"], {"app": [ENV[1], {"name": "C", "value": "x=y-"}]}),
        ("*", ["A-", "B-"], {}),
        ("pro*", ["C="], {"app": ENV, "proxy": [{"name": "C"}]}),
        ("setup", ["A=1"], {"app": ENV, "setup": ENV[:1]}),
    ],
)
def test_variables_keep_their_order(pattern, words, expected):
    edited = containers.with_variables(WEB, pattern, *containers.parse_variables(words))
    assert field_by_container(edited, "env") == expected


def test_without_overwrite_only_a_different_value_is_refused_and_it_is_not_shown():
    assert containers.with_variables(WEB, "app", ENV[:1], overwrite=False) == WEB
    with pytest.raises(EditRefused, match=r"^already has a value for A, and --overwrite is false$"):
        containers.with_variables(WEB, "app", [{"name": "A", "value": "secret"}], overwrite=False)


@pytest.mark.parametrize("word", ["hunter2", "=hunter2", "\n=hunter2"])
def test_a_bad_variable_is_not_quoted(word):
    with pytest.raises(UserError) as caught:
        containers.parse_variables([word])
    assert "hunter2" not in str(caught.value)


def test_a_second_restart_replaces_the_variable_and_spares_init_containers():
    mark = {"name": "RESTARTED_AT", "value": "later"}
    edited = containers.restarted(containers.restarted(WEB, "now"), "later")
    assert field_by_container(edited, "env") == {"app": [*ENV, mark], "proxy": [mark]}


def test_resources_merge_into_those_present():
    first = containers.with_resources(WEB, "app", {"limits": containers.parse_amounts("", "cpu=0.5,memory=1Gi")})
    second = containers.with_resources(first, "app", {"limits": {"memory": "2Gi"}, "requests": {}})
    assert field_by_container(second, "resources") == {"app": {"limits": {"cpu": "500m", "memory": "2Gi"}}}


@pytest.mark.parametrize("text", ["cpu", "cpu=lots", "=1", "cpu=-1", "cpu=1,"])
def test_bad_amounts_are_refused(text):
    with pytest.raises(UserError, match="--limits"):
        containers.parse_amounts("--limits", text)


@pytest.mark.parametrize(
    ("item", "path"),
    [
        (WEB, "spec.updateStrategy.paused"),
        (WEB | {"apiVersion": "apps.kruise.io/v1beta1"}, "spec.updateStrategy.rollingUpdate.paused"),
        (rollout(), "spec.strategy.paused"),
    ],
)
def test_each_kind_and_version_pauses_in_its_own_field(item, path):
    assert KINDS[KINDS.resource_of(item)].edits.pause_field(item) == path
    held = paused(item, path)
    assert (value_at(held, path), value_at(resumed(held, path), path)) == (True, None)
    with pytest.raises(EditRefused, match="is already paused"):
        paused(held, path)
    with pytest.raises(EditRefused, match="is not paused"):
        resumed(item, path)


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        ({}, "no need to approve"),
        ({"canaryStatus": {"currentStepState": "StepUpgrade"}}, "current canary state is not"),
        ({"blueGreenStatus": {"currentStepState": "StepReady"}}, "current blue-green state is not"),
    ],
)
def test_only_a_paused_step_is_approved(status, reason):
    with pytest.raises(EditRefused, match=reason):
        approved(rollout() | {"status": status})


@pytest.mark.parametrize(
    ("earlier", "outcome"),
    [
        ([{"replicas": "50%"}, {"replicas": 3}, {"replicas": "90%", "traffic": "5%"}], 1),
        ([{"replicas": "50%"}, {"replicas": 50, "traffic": "0%"}], 2),
        ([{"replicas": 1, "weight": 5}], "no previous step with no traffic found"),
        ([{"replicas": 1, "matches": [{"headers": []}]}], "no previous step with no traffic found"),
        ([], "already at the first step"),
    ],
)
def test_a_fast_undo_picks_the_largest_earlier_step_without_traffic(earlier, outcome):
    status = {"canaryStatus": {"currentStepIndex": len(earlier) + 1}}
    item = rollout(steps=[*earlier, {"replicas": "100%"}]) | {"status": status}
    try:
        result = stepped_back(item)["status"]["canaryStatus"]["nextStepIndex"]
    except EditRefused as refusal:
        result = str(refusal)
    assert result == outcome


def replica_set(number, image):
    marked = patched(template("web", image), metadata={"labels": {"pod-template-hash": image}})
    annotations = {"deployment.kubernetes.io/revision": str(number), "note": image}
    return {"metadata": {"annotations": annotations}, "spec": {"template": marked}}


@pytest.mark.parametrize(
    ("marks", "image", "restored"),
    [
        (["in-progressing"], "shop:3", "shop:2"),
        (["in-progressing"], "shop:2", "shop:1"),
        (["in-progressing", "deployment-strategy"], "shop:3", "shop:1"),
    ],
)
def test_a_deployment_in_a_release_goes_back_to_its_stable_template(marks, image, restored):
    annotations = {f"rollouts.kruise.io/{mark}": "{}" for mark in marks}
    live = patched(deployment(image=image, paused=True), metadata={"annotations": annotations})
    chosen = replica_set_to_restore(live, [replica_set(2, "shop:2"), replica_set(1, "shop:1")], 0)
    edited = restored_from(live, chosen)
    assert edited["spec"]["template"] == template("web", restored)
    assert edited["metadata"]["annotations"] == annotations | {"note": restored}


@pytest.mark.parametrize(("names", "reason"), [(["x"], 'no pod "x"'), (["a"], "already has"), (["b", "c"], "only 1 ")])
def test_a_scaledown_never_costs_a_pod_that_was_not_named(names, reason):
    with pytest.raises(EditRefused, match=reason):
        without_pods(cloneset(replicas=1, scaleStrategy={"podsToDelete": ["a"]}), names, {"a", "b", "c"})


@pytest.mark.parametrize(("observed", "available", "count"), [(2, 3, 2), (1, 3, 0), (2, 2, 0)])
def test_a_migration_shrinks_the_source_only_for_available_pods(observed, available, count):
    status = {"observedGeneration": observed, "availableReplicas": available}
    migration = Migration(total=5, max_surge=2, added=3, removed=1)
    assert (migration.may_add, migration.may_remove(patched(WEB, metadata={"generation": 2}, status=status))) == (
        0,
        count,
    )


def test_a_cloneset_from_a_deployment_follows_the_stored_version():
    source = deployment(paused=True, strategy={"rollingUpdate": {"maxSurge": 2}})
    source["metadata"]["namespace"] = "shop"
    spec = cloneset_from(source, CLONESETS.at("v1beta1"), "web", copy_replicas=True)["spec"]
    assert spec["replicas"] == 3
    assert spec["updateStrategy"]["rollingUpdate"] == {"podUpdatePolicy": "ReCreate", "maxSurge": 2, "paused": True}


def test_a_recreate_request_lists_only_the_named_containers():
    target = pod("web-1", namespace="shop") | {"spec": POD_SPEC}
    timing = {"unready_grace": 7, "min_started": 9}
    spec = recreate_request(KINDS.resource("crr"), "r", target, ["proxy"], **timing)["spec"]
    assert spec["containers"] == [{"name": "proxy"}]
    assert spec["strategy"] == {"failurePolicy": "Fail", "unreadyGracePeriodSeconds": 7, "minStartedSeconds": 9}
    with pytest.raises(UserError, match='container named "ghost"'):
        recreate_request(KINDS.resource("crr"), "r", target, ["ghost"], **timing)


def test_a_job_from_a_cron_is_owned_but_not_controlled_by_it():
    spec = {"template": {"jobTemplate": {"spec": {"template": template("report")}}}}
    header = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "AdvancedCronJob"}
    cron = header | {"metadata": {"name": "nightly", "uid": "u"}, "spec": spec}
    assert job_of_cron(manifests.JOBS, "now", cron)["metadata"] == {
        "name": "now",
        "annotations": {"cronjob.kubernetes.io/instantiate": "manual"},
        "ownerReferences": [header | {"name": "nightly", "uid": "u"}],
    }
    with pytest.raises(UserError, match="has no broadcastJobTemplate"):
        job_of_cron(KINDS.resource("bcj"), "now", cron)


@pytest.mark.parametrize(
    ("annotation", "container", "sidecar", "entered"),
    [
        ('{"mesh": "proxy"}', "app", "mesh", ("proxy", True)),
        ('{"mesh": "proxy"}', "app", "other", ("app", False)),
        ("[not json", "", "proxy", ("proxy", False)),
        ("[]", "", "", ("", False)),
    ],
)
def test_exec_enters_the_working_sidecar(annotation, container, sidecar, entered):
    target = Pod(pod("web-1", annotations={WORKING_SIDECARS: annotation}) | {"spec": POD_SPEC})
    assert pods.container_to_enter(target, container, sidecar) == entered
