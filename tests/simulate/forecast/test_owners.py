"""The gate where somebody else has a say: a UnitedDeployment, a release under way, or Argo CD."""

import json

import pytest

from kubectl_kruise.common.patches import patched
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.template import with_webhook_defaults
from tests.support.manifests import cloneset, new_image
from tests.support.world import World

SUBSET, REVISION = "apps.kruise.io/subset-name", "apps.kruise.io/controller-revision-hash"
WEB = cloneset(replicas=2, pvcs=True)
UNITED = {
    "apiVersion": WEB["apiVersion"],
    "kind": "UnitedDeployment",
    "metadata": {"name": "web", "namespace": "default"},
    "spec": {
        "selector": WEB["spec"]["selector"],
        "template": {"cloneSetTemplate": {"spec": WEB["spec"]}},
        "topology": {"subsets": [{"name": "a", "replicas": 1}, {"name": "b", "replicas": 1}]},
    },
}
WITHOUT_B = patched(UNITED, {"spec": {"topology": {"subsets": [{"name": "a", "replicas": 1}]}}})
ENV = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "shop:1", "env": [{"name": "A"}]}]}}}}


def subset(name):
    labels = {SUBSET: name, REVISION: "web-1"}
    owner = {"apiVersion": WEB["apiVersion"], "kind": "UnitedDeployment", "name": "web", "uid": "u", "controller": True}
    spec = {"replicas": 1, "selector": {"matchLabels": {SUBSET: name}}, "template": {"metadata": {"labels": labels}}}
    metadata = {"name": f"web-{name}", "labels": labels, "ownerReferences": [owner]}
    return patched(WEB, {"metadata": metadata, "spec": spec})


def stored(united, **metadata):
    status = {"observedGeneration": 1, "currentRevision": "web-1"}
    return patched(united, {"metadata": {"uid": "u", "generation": 1, **metadata}, "status": status})


def raws(world):
    return [each.raw for each in world.snapshot]


@pytest.mark.parametrize("mishap", [None, "fail", "hang"])
def test_a_removed_subset_takes_its_pvcs_along_whatever_became_of_its_pods(gate, mishap):
    world = World.running(subset("b"), subset("a"))
    if mishap:
        getattr(world, mishap)(world.pods[0])
    state = [stored(UNITED), *raws(world)]
    assert gate(state, [UNITED]).status == 0
    assert gate(state, [WITHOUT_B]).status == 2


def test_the_installed_manifest_settles_a_doubt_about_a_united_deployment(gate, tmp_path):
    # Somebody has added a subset by hand, and the chart's own list stays as it was.
    (tmp_path / "installed.json").write_text(json.dumps(WITHOUT_B))
    annotations = {"meta.helm.sh/release-name": "shop"}
    fields = {"f:spec": {"f:topology": {"f:subsets": {}}}}
    edit = {"manager": "kubectl-edit", "operation": "Update", "apiVersion": WEB["apiVersion"], "fieldsV1": fields}
    live = stored(UNITED, annotations=annotations, managedFields=[edit])
    state = [live, *raws(World.running(subset("a"), subset("b")))]
    flags = "--fail-on data-loss --applied-by helm"
    assert gate(state, [WITHOUT_B], flags).status == 2
    assert gate(state, [WITHOUT_B], f"{flags} --helm-manifest {tmp_path / 'installed.json'}").status == 0


def test_a_subset_in_the_input_does_not_hide_what_its_owner_does(gate):
    state = [stored(UNITED), *raws(World.running(subset("a"), subset("b")))]
    changed = patched(UNITED, {"spec": {"template": {"cloneSetTemplate": ENV}}})
    assert gate(state, [subset("a"), subset("b"), changed]).status == 2


@pytest.mark.parametrize("flags", ["", "--helm-release shop", "--applied-by server-side"])
def test_no_flag_hides_that_argo_cd_deletes_the_workload(gate, flags):
    tracked = {"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps.kruise.io/CloneSet:/web"}}}
    forced = {"metadata": {"annotations": {"argocd.argoproj.io/sync-options": "Force=true,Replace=true"}}}
    result = gate(raws(World.running(patched(WEB, tracked))), [patched(WEB, forced)], f"--fail-on data-loss {flags}")
    assert (result.status, "delete the workload" in result.err) == (1, True)


def test_a_manifest_that_only_lacks_the_defaults_starts_no_release(gate):
    def with_defaults(raw):
        return patched(raw, {"spec": {"template": with_webhook_defaults(raw["spec"]["template"], NEWEST_VERSION)}})

    in_release = {"metadata": {"annotations": {IN_PROGRESS_ANNOTATION: '{"rolloutName":"web"}'}}}
    held = patched(patched(patched(WEB, ENV), in_release), {"spec": {"updateStrategy": {"partition": 2}}})
    world = World.running(with_defaults(WEB))
    world.edit(with_defaults(held))
    world.settle()
    flags = "--fail-on data-loss --kruise-version 1.9 --applied-by kubectl"
    assert gate(raws(world), [with_defaults(held)], flags).status == 0
    assert gate(raws(world), [held], flags).status == 0
    assert gate(raws(world), [patched(held, new_image("shop:2"))], flags).status == 2


@pytest.mark.parametrize("image", ["shop:1", "shop:2"])
def test_a_release_does_not_hide_what_another_way_of_applying_would_destroy(gate, image):
    in_release = {"metadata": {"annotations": {IN_PROGRESS_ANNOTATION: '{"rolloutName":"web"}'}}}
    held = patched(
        cloneset(replicas=2, pvcs=True, updateStrategy={"type": "InPlaceIfPossible", "partition": 2}), in_release
    )
    state = raws(World.running(patched(held, {"spec": {"template": {"spec": {"nodeSelector": {"disk": "ssd"}}}}})))
    # With no managedFields, only server-side apply may take the nodeSelector away.
    manifests, flags = [patched(held, new_image(image))], "--fail-on data-loss --kruise-version 1.9"
    assert gate(state, manifests, f"{flags} --applied-by kubectl").status == 0
    assert gate(state, manifests, flags).status == 2


def test_a_patch_that_is_written_as_text_is_named(gate):
    state = [stored(UNITED), *raws(World.running(subset("a"), subset("b")))]
    subsets = [{"name": "a", "replicas": 1, "patch": "metadata: {}"}]
    result = gate(state, [patched(UNITED, {"spec": {"topology": {"subsets": subsets}}})])
    assert (result.status, "patch of subset a" in result.err) == (1, True)
