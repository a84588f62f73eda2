"""Whatever is stored, the planner answers: with a plan, or with the path of the field that is wrong."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.in_place_record import GRACE_ANNOTATION, RUNTIME_ANNOTATION, STATE_ANNOTATION
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.plan import Cause
from tests.support.bad_input import JUNK, assert_answers, one_field_each, places, spoilt
from tests.support.builders import patched
from tests.support.manifests import DATA_PVC, cloneset, new_image
from tests.support.world import World, causes
from tests.support.world_machine import seeded


def strategy(**fields):
    return {"updateStrategy": fields}


MISTAKES = [
    (strategy(partition="half"), "updateStrategy.partition"),
    (strategy(partition="2"), "updateStrategy.partition"),
    (strategy(partition=-1), "updateStrategy.partition"),
    (strategy(maxUnavailable="-10%"), "updateStrategy.maxUnavailable"),
    (strategy(maxUnavailable=0), "updateStrategy.maxUnavailable"),
    (strategy(maxSurge="nan%"), "updateStrategy.maxSurge"),
    (strategy(type="InPlaceOnly", maxSurge=1), "updateStrategy.maxSurge"),
    (strategy(type="Recreate"), "updateStrategy.type"),
    (strategy(rollingUpdate={}), "updateStrategy.rollingUpdate"),
    (strategy(scatterStrategy=[{"value": "a"}]), "updateStrategy.scatterStrategy[0]"),
    (strategy(priorityStrategy={"orderPriority": [{}]}), "updateStrategy.priorityStrategy.orderPriority[0].orderedKey"),
    (
        strategy(inPlaceUpdateStrategy={"gracePeriodSeconds": -1}),
        "updateStrategy.inPlaceUpdateStrategy.gracePeriodSeconds",
    ),
    ({"scaleStrategy": {"maxUnavailable": "2"}}, "scaleStrategy.maxUnavailable"),
    ({"scaleStrategy": {"enablePVCReuse": True}}, "scaleStrategy.enablePVCReuse"),
    ({"scaleStrategy": {"podsToDelete": ["a", "a"]}}, "scaleStrategy.podsToDelete"),
    ({"replicas": -1}, "replicas"),
    ({"replica": 3}, "replica"),
    ({"revisionHistoryLimit": -1}, "revisionHistoryLimit"),
    ({"minReadySeconds": -1}, "minReadySeconds"),
    ({"minReadySeconds": 10, "progressDeadlineSeconds": 10}, "progressDeadlineSeconds"),
    ({"lifecycle": {"postDelete": {}}}, "lifecycle.postDelete"),
    ({"selector": None}, "selector"),
    ({"selector": {"matchLabels": {"app": "other"}}}, "selector"),
    ({"selector": {"matchExpressions": [{"key": "a", "operator": "Is"}]}}, "selector.matchExpressions[0].operator"),
    ({"selector": {"matchExpression": [{"key": "a", "operator": "Exists"}]}}, "selector.matchExpression"),
    ({"template": {"spec": {"restartPolicy": "Never"}}}, "template.spec.restartPolicy"),
    ({"volumeClaimTemplates": [{"spec": {}}]}, "volumeClaimTemplates[0].metadata.name"),
    (
        {"volumeClaimTemplates": [DATA_PVC | {"metadata": {"name": "My_Data"}}]},
        "volumeClaimTemplates[0].metadata.name",
    ),
    ({"volumeClaimTemplates": [DATA_PVC, DATA_PVC]}, "volumeClaimTemplates[1].metadata.name"),
    (
        {"volumeClaimTemplates": [DATA_PVC | {"spec": {"accessModes": "x"}}]},
        "volumeClaimTemplates[0].spec.accessModes",
    ),
]


@pytest.mark.parametrize(("spec", "path"), MISTAKES, ids=[path for _, path in MISTAKES])
def test_a_malformed_negative_or_unknown_field_is_named_and_nothing_is_written(spec, path):
    world = World.running(cloneset())
    world.edit(new_image("shop:2"), **spec)
    plan = world.plan()
    assert (plan.invalid.path, plan.actions, causes(plan)) == (f"spec.{path}", [], {Cause.INVALID})


def test_v1beta1_is_held_to_the_same_rules():
    manifest = cloneset(minReadySeconds=10, progressDeadlineSeconds=5) | {"apiVersion": "apps.kruise.io/v1beta1"}
    assert World(manifest).plan().invalid.path == "spec.progressDeadlineSeconds"


def test_the_spec_is_only_ever_patched_so_that_v1beta1_fields_survive():
    scaling = {"excludePreparingDelete": True, "podsToDelete": ["gone"]}
    world = World.running(cloneset(scaleStrategy=scaling) | {"apiVersion": "apps.kruise.io/v1beta1"})
    assert world.workload.spec["scaleStrategy"] == {"excludePreparingDelete": True}
    assert world.workload.scale_strategy.excludes_preparing_delete


@pytest.mark.parametrize(
    ("entry", "is_refused"),
    [
        ({"apiVersion": "apps.kruise.io/v1beta1", "fieldsV1": {"f:spec": {}}}, True),
        ({"apiVersion": "apps.kruise.io/v1alpha1", "fieldsV1": {"f:spec": {}}}, False),
        ({"apiVersion": "apps.kruise.io/v1beta1", "fieldsV1": {"f:metadata": {}}}, False),
        ({"apiVersion": "apps.kruise.io/v1beta1", "fieldsV1": {"f:spec": {}}, "subresource": "scale"}, False),
    ],
)
def test_a_spec_that_came_through_an_unconverted_version_is_refused(entry, is_refused):
    manifest = patched(cloneset(), metadata={"managedFields": [entry]})
    assert bool(World(manifest, unconverted_versions={CloneSet: ("v1beta1",)}).plan().invalid) == is_refused


@pytest.mark.parametrize("release", ["kruise-1.6.2", "kruise-1.9.0", "kruise-next"])
def test_every_field_of_the_official_crds_is_known(reference, release):
    crd = yaml.safe_load((reference / "crds" / release / "apps.kruise.io_clonesets.yaml").read_text())
    for version in crd["spec"]["versions"]:
        specs = one_field_each(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
        assert len(specs) > 30
        for spec in specs:
            invalid = (
                World(patched(cloneset(), apiVersion=f"apps.kruise.io/{version['name']}", spec=spec)).plan().invalid
            )
            assert "not supported" not in str(invalid)


RESOURCES = {"limits": {"cpu": "2"}, "requests": {"cpu": "1"}}
LABEL_SOURCE = {"fieldRef": {"fieldPath": "metadata.labels['app']"}}
RICH = cloneset(
    template={
        "metadata": {"labels": {"app": "web"}, "annotations": {"a": "b"}, "finalizers": []},
        "spec": {
            "containers": [
                {
                    "name": "app",
                    "image": "shop:1",
                    "resources": RESOURCES,
                    "env": [{"name": "A", "valueFrom": LABEL_SOURCE}],
                }
            ],
            "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "shared"}}],
            "readinessGates": [{"conditionType": "InPlaceUpdateReady"}],
            "topologySpreadConstraints": [{"topologyKey": "zone"}],
        },
    },
    volumeClaimTemplates=[
        patched(DATA_PVC, metadata={"labels": {"a": "b"}, "finalizers": [], "ownerReferences": [{"uid": "u"}]})
    ],
    scaleStrategy={"podsToDelete": ["gone"], "maxUnavailable": "100%", "disablePVCReuse": True},
    updateStrategy={
        "type": "InPlaceIfPossible",
        "partition": 0,
        "maxSurge": 1,
        "scatterStrategy": [{"key": "a", "value": "b"}],
        "priorityStrategy": {"weightPriority": [{"weight": 1, "matchSelector": {"matchLabels": {"a": "b"}}}]},
    },
    lifecycle={"preDelete": {"labelsHandler": {"a": "b"}, "finalizersHandler": ["a/b"]}},
    progressDeadlineSeconds=60,
)
SETTLED = list(World.running(RICH).snapshot)
CHANGES = {"Images": {"app": "shop:2"}, "RefMetadata": {"app": {"labels": {"a": "b"}}}, "Resources": {"app": RESOURCES}}
REVISION = next(item for item in SETTLED if isinstance(item, Pod)).revision_label
RECORDS = {
    STATE_ANNOTATION: {
        "revision": REVISION,
        "updateTimestamp": "2020-01-01T00:00:00Z",
        "lastContainerStatuses": {"app": {"imageID": "old"}},
        "updateResources": True,
        **{f"nextContainer{key}": value for key, value in CHANGES.items()},
        "preCheckBeforeNext": {"containersRequiredReady": ["app"]},
        "containerBatchesRecord": [{"timestamp": "2020-01-01T00:00:00Z", "containers": ["app"]}],
    },
    GRACE_ANNOTATION: {
        "revision": REVISION,
        **{f"container{key}": value for key, value in CHANGES.items()},
        "metaDataPatch": "e30=",
        "graceSeconds": 1,
    },
    RUNTIME_ANNOTATION: {"containers": [{"name": "app", "containerID": "", "hashes": {"plainHash": 1}}]},
}


@seeded(250)
@given(st.sampled_from(places(RICH["spec"])), JUNK, st.sampled_from([0, 5]))
def test_junk_anywhere_in_a_spec_never_raises(place, junk, replicas):
    world = World(objects=SETTLED, gates=["InPlaceWorkloadVerticalScaling"])
    world.store.replace(
        world.workload, world.workload.raw | {"spec": spoilt(RICH["spec"] | {"replicas": replicas}, place, junk)}
    )
    assert_answers(world)


@seeded(250)
@given(st.sampled_from(places(RECORDS)), JUNK, st.booleans())
def test_junk_anywhere_in_a_pods_annotations_never_raises_or_invalidates_the_workload(place, junk, in_grace):
    world = World(objects=SETTLED, gates=["InPlaceWorkloadVerticalScaling"])
    records = {key: json.dumps(value) for key, value in spoilt(RECORDS, place, junk).items()}
    world.annotate(world.pods[0], records | ({} if in_grace else {GRACE_ANNOTATION: None}))
    world.edit(template={"metadata": {"labels": {"tier": "a"}}})
    assert_answers(world)
    assert world.plan().invalid is None
