"""What goes when a Helm release drops an object."""

import pytest

from kubectl_kruise.common.patches import patched
from tests.support import builders
from tests.support.manifests import cloneset
from tests.support.statefulsets import retention, statefulset
from tests.support.world import World, names

CONFIG = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
FLAGS = "--helm-release shop --fail-on data-loss -o json"


def of_release(manifest, release="shop", **annotations):
    return patched(manifest, {"metadata": {"annotations": {"meta.helm.sh/release-name": release, **annotations}}})


@pytest.mark.parametrize(
    ("manifest", "is_pruned", "loses_data"),
    [
        (of_release(cloneset(pvcs=True)), True, True),
        (of_release(cloneset()), True, False),
        (of_release(cloneset(pvcs=True), **{"helm.sh/resource-policy": "keep"}), False, False),
        (of_release(cloneset(pvcs=True), **{"helm.sh/resource-policy": "Keep"}), True, True),
        (of_release(cloneset(pvcs=True), "another"), False, False),
        (of_release(cloneset(pvcs=True), **{"meta.helm.sh/release-namespace": "staging"}), False, False),
        (cloneset(pvcs=True), False, False),
        (of_release(statefulset(pvcs=True)), True, False),
        (of_release(statefulset(pvcs=True, **retention(scaled="Delete"))), True, False),
        (of_release(statefulset(pvcs=True, **retention(deleted="Delete"))), True, True),
    ],
)
def test_the_only_workload_is_dropped(gate, manifest, is_pruned, loses_data):
    world = World.running(manifest)
    result = gate(world.snapshot, [CONFIG], FLAGS)
    lost = names(world.pvcs) if loses_data else []
    pruned = [(each["name"], each["removed"], each["claimsDeleted"]) for each in result.document["pruned"]]
    assert pruned == [(world.workload.name, names(world.pods), lost)] * is_pruned
    assert result.status == (2 if loses_data else 0)


def test_a_pvc_stays_while_it_has_another_owner(gate):
    staying = of_release(cloneset("api"))
    world = World.running(of_release(cloneset(pvcs=True)), staying)
    shared, *own = world.pvcs
    [api] = [each for each in world.snapshot.all(type(world.workload)) if each.name == "api"]
    world.patch(shared, {"metadata": {"ownerReferences": [*shared.owners, api.reference()]}})
    assert gate(world.snapshot, [staying], FLAGS).document["pruned"][0]["claimsDeleted"] == names(own)


def test_a_pvc_that_the_chart_itself_drops_is_lost(gate):
    web = of_release(cloneset())
    world = World.running(web, of_release(builders.pvc("uploads")))
    result = gate(world.snapshot, [web], FLAGS)
    assert (result.status, [each["claimsDeleted"] for each in result.document["pruned"]]) == (2, [["uploads"]])


def test_an_owner_that_cannot_be_read_may_be_the_releases(gate):
    world = World.running(cloneset(pvcs=True))
    owner = {"apiVersion": "example.com/v1", "kind": "Shop", "name": "main", "uid": "1234", "controller": True}
    world.patch(world.workload, {"metadata": {"ownerReferences": [owner]}})
    result = gate(world.snapshot, [CONFIG], FLAGS)
    assert (result.status, [each["kind"] for each in result.document["notForecast"]]) == (2, ["Shop"])
    still_held = {"apiVersion": "example.com/v1", "kind": "Shop", "metadata": {"name": "main"}}
    assert gate(world.snapshot, [still_held], FLAGS).status == 0


def test_a_mistyped_release_does_not_pass(gate):
    web = of_release(cloneset())
    result = gate(World.running(web).snapshot, [web], FLAGS.replace("shop", "shpo"))
    assert (result.status, "pass --helm-release shop" in result.err) == (2, True)


def test_without_the_flag_the_lacking_workloads_and_the_flag_are_named(gate):
    web = of_release(cloneset())
    result = gate(World.running(web, of_release(cloneset("api", pvcs=True))).snapshot, [web])
    assert result.status == 0
    assert "the input lacks: cloneset/api in " in result.err
    assert "--helm-release shop" in result.err


def of_argo_cd(manifest, labels=None, **annotations):
    tracked = {"argocd.argoproj.io/tracking-id": "shop:apps.kruise.io/CloneSet:default/web", **annotations}
    return patched(manifest, {"metadata": {"labels": labels, "annotations": tracked}})


@pytest.mark.parametrize(("options", "status"), [("", 2), ("ServerSideApply=true, Prune=false", 0)])
def test_a_chart_that_argo_cd_applies_is_known_by_its_labels(gate, options, status):
    labels = {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "shop"}
    world = World.running(of_argo_cd(cloneset(pvcs=True), labels, **{"argocd.argoproj.io/sync-options": options}))
    assert gate(world.snapshot, [CONFIG], FLAGS).status == status


@pytest.mark.parametrize(
    "mark",
    [of_argo_cd, lambda each: patched(each, {"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "shop"}}})],
    ids=["Argo CD", "Flux"],
)
def test_what_a_gitops_tool_may_prune_is_named(gate, mark):
    web = mark(cloneset())
    result = gate(World.running(web, mark(cloneset("api")), cloneset("unrelated")).snapshot, [web])
    assert (result.status, "cloneset/api" in result.err, "unrelated" in result.err) == (0, True, False)
