"""The gate where the harm comes from the rest of the input, or from what it lacks."""

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.common.patches import patched
from kubectl_kruise.formats.dump.header import Coverage, Header
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION
from kubectl_kruise.model.manager import Manager
from tests.simulate.forecast.test_owners import ENV, UNITED, WEB, raws
from tests.simulate.forecast.test_pruning import of_release
from tests.support.dumps import saved
from tests.support.manifests import cloneset, new_image
from tests.support.world import World

FLAGS = "--fail-on data-loss --kruise-version 1.9"
HELD = cloneset(replicas=2, pvcs=True, updateStrategy={"type": "InPlaceIfPossible", "partition": 2})
ROLLOUT = {
    "apiVersion": "rollouts.kruise.io/v1beta1",
    "kind": "Rollout",
    "metadata": {"name": "web", "namespace": "default"},
    "spec": {
        "workloadRef": {"apiVersion": WEB["apiVersion"], "kind": "CloneSet", "name": "web"},
        "strategy": {"canary": {"steps": [{"replicas": 1}]}},
    },
}
DISABLED = patched(ROLLOUT, {"spec": {"disabled": True}})
EDITS = pytest.mark.parametrize(("edit", "status"), [(ENV, 2), (new_image("shop:2"), 0)])


def annotated(raw, annotations):
    return patched(raw, {"metadata": {"annotations": annotations}})


def live(rollout, phase):
    return patched(rollout, {"metadata": {"uid": "r"}, "status": {"phase": phase}})


def holding(before, after):
    world = World.running(before)
    world.edit(after)
    world.settle()
    return raws(world)


@EDITS
def test_a_rollout_that_the_chart_drops_lets_the_held_pods_go(gate, edit, status):
    web = of_release(annotated(patched(HELD, edit), {IN_PROGRESS_ANNOTATION: '{"rolloutName":"web"}'}))
    state, flags = holding(of_release(HELD), web), f"{FLAGS} --helm-release shop"
    rollout = live(ROLLOUT, "Progressing")
    assert gate([*state, of_release(rollout)], [web], flags).status == status
    assert gate([*state, of_release(rollout)], [web, ROLLOUT], flags).status == 0
    assert gate([*state, rollout], [web], flags).status == 0


@EDITS
def test_a_rollout_that_the_input_enables_may_release_the_change(gate, edit, status):
    state = [*raws(World.running(HELD)), live(DISABLED, "Healthy")]
    assert gate(state, [ROLLOUT, patched(HELD, edit)], FLAGS).status == status
    assert gate(state, [DISABLED, patched(HELD, edit)], FLAGS).status == 0


@EDITS
def test_a_new_rollout_id_releases_the_held_pods(gate, edit, status):
    web = patched(HELD, edit)
    state = [*holding(HELD, web), live(ROLLOUT, "Healthy")]
    assert gate(state, [annotated(web, {"rollouts.kruise.io/rollout-id": "2"})], FLAGS).status == status
    assert gate(state, [web], FLAGS).status == 0


@pytest.mark.parametrize(
    ("hook", "pvcs", "status"),
    [("pre-install, pre-upgrade", True, 2), ("post-upgrade", False, 0), ("pre-install", True, 0), ("test", True, 0)],
)
def test_helm_deletes_a_hook_before_it_runs_it(gate, hook, pvcs, status):
    web = annotated(cloneset(pvcs=pvcs), {"helm.sh/hook": hook})
    assert gate(raws(World.running(web)), [web], f"{FLAGS} --helm-release shop").status == status


@pytest.mark.parametrize(("replicas", "status"), [(1, 2), (2, 0), (3, 0)])
def test_an_earlier_manifest_of_the_same_workload_is_applied_too(gate, replicas, status):
    earlier = patched(WEB, {"spec": {"replicas": replicas}})
    assert gate(raws(World.running(WEB)), [earlier, WEB], FLAGS).status == status


@pytest.mark.parametrize(
    ("manifest", "kind"), [(UNITED, "uniteddeployments.apps.kruise.io"), (ROLLOUT, "rollouts.rollouts.kruise.io")]
)
@pytest.mark.parametrize(("namespace", "status"), [("default", 0), ("", 0), ("other", 2)])
def test_what_a_dump_would_have_held_is_new(tmp_path, manifest, kind, namespace, status):
    header = Header(0, Manager(), (1, 34), False, read=(kind,), coverage=Coverage(namespace, (kind,)))
    state = saved(tmp_path, header.around([]))
    assert run(["plan", "-f", saved(tmp_path, manifest, "new.json"), "--state", state, *FLAGS.split()]) == status
