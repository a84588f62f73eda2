import copy
import json

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import patched
from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import with_webhook_defaults
from kubectl_kruise.model.webhooks import MutatingConfiguration
from kubectl_kruise.render.plan.text import review_text
from kubectl_kruise.render.style import Style
from kubectl_kruise.simulate.forecast import applied, as_manifest, forecast, with_admission
from kubectl_kruise.simulate.forecast.review import Review
from tests.support import builders
from tests.support.daemonsets import NodeWorld, daemonset
from tests.support.dumps import plain_list, saved
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import statefulset
from tests.support.world import World, names

IN_PLACE = {"type": "InPlaceIfPossible", "maxUnavailable": 2}
ENV_PATH = "spec.template.spec.containers[0].env"


def new_env(value="1"):
    container = {"name": "app", "image": "shop:1", "env": [{"name": "MODE", "value": value}]}
    return {"spec": {"template": {"spec": {"containers": [container]}}}}


def foresee(world, manifest, *, extra=(), unknown=()):
    snapshot = Snapshot([*world.snapshot, *extra])
    snapshot.unknown.update(dict.fromkeys(unknown, "forbidden"))
    change = applied(type(world.workload), as_manifest(manifest, world.workload.namespace), world.workload)
    [result] = forecast([with_admission(change, snapshot, world.context.manager)], snapshot, world.context)
    return result


def foresee_patch(manifest, patch, **options):
    world = World.running(manifest)
    return world, foresee(world, patched(manifest, patch), **options)


def webhook():
    rule = {"apiGroups": ["apps.kruise.io"], "resources": ["clonesets"], "operations": ["CREATE", "UPDATE"]}
    webhooks = [{"name": "mcloneset.kb.io", "rules": [rule]}]
    return MutatingConfiguration({"metadata": {"name": MutatingConfiguration.kruise_name}, "webhooks": webhooks})


@pytest.mark.parametrize(
    ("strategy", "patch", "in_place", "recreated", "removed", "added", "pvcs", "fewest", "waves"),
    [
        pytest.param(IN_PLACE, {}, 0, 0, 0, 0, 0, 4, 0, id="the same manifest"),
        pytest.param(IN_PLACE, new_image("shop:2"), 4, 0, 0, 0, 0, 2, 2, id="an image, in place"),
        pytest.param(IN_PLACE, new_image("crashing-reporter:2"), 4, 0, 0, 0, 0, 2, 2, id="a name is only a name"),
        pytest.param(IN_PLACE, new_env(), 0, 4, 0, 0, 4, 2, 2, id="an env variable"),
        pytest.param({"maxUnavailable": 1}, new_image("shop:2"), 0, 4, 0, 0, 4, 3, 4, id="an image under ReCreate"),
        pytest.param({"maxUnavailable": 0, "maxSurge": 2}, new_env(), 0, 4, 0, 0, 4, 4, 3, id="a surge"),
        pytest.param(IN_PLACE | {"partition": 3}, new_env(), 0, 1, 0, 0, 1, 3, 1, id="a canary"),
        pytest.param(IN_PLACE, {"spec": {"replicas": 1}}, 0, 0, 3, 0, 3, 1, 1, id="scaling in"),
        pytest.param(IN_PLACE, new_image("shop:2", replicas=6), 4, 0, 0, 2, 0, 4, 3, id="scaling out with an image"),
    ],
)
def test_it_counts_what_happens_to_pods_and_pvcs(
    strategy, patch, in_place, recreated, removed, added, pvcs, fewest, waves
):
    _, result = foresee_patch(cloneset(replicas=4, pvcs=True, updateStrategy=strategy), patch)
    pods = len(result.in_place), len(result.recreated), len(result.removed), result.added
    assert pods == (in_place, recreated, removed, added)
    assert (len(result.pvcs_deleted), result.min_available, len(result.waves)) == (pvcs, fewest, waves)


def test_it_blames_only_the_field_that_prevents_an_in_place_update():
    patch = new_env()
    patch["spec"]["template"]["spec"]["containers"][0]["image"] = "shop:2"
    assert foresee_patch(cloneset(updateStrategy=IN_PLACE), patch)[1].recreate_causes == [ENV_PATH]


def test_in_place_only_is_forecast_to_stall():
    _, result = foresee_patch(cloneset(updateStrategy={"type": "InPlaceOnly"}), new_env())
    assert (result.stalls, result.recreated) == (True, [])


def test_a_hook_does_not_hide_the_loss_behind_it():
    manifest = cloneset(pvcs=True, lifecycle={"preDelete": {"finalizersHandler": ["example.com/drain"]}})
    manifest["spec"]["template"]["metadata"]["finalizers"] = ["example.com/drain"]
    world, result = foresee_patch(manifest, new_image("shop:2"))
    assert names(result.pvcs_deleted) == names(world.pvcs)
    assert any("lifecycle hooks" in each for each in result.assumptions)


@pytest.mark.parametrize("strategy", [{"maxUnavailable": 1}, {"maxUnavailable": 0, "maxSurge": 1}])
def test_a_load_balancers_readiness_gate_does_not_hide_the_loss_behind_it(strategy):
    gate = {"spec": {"template": {"spec": {"readinessGates": [{"conditionType": "example.com/in-rotation"}]}}}}
    world, result = foresee_patch(cloneset(pvcs=True, updateStrategy=strategy), gate)
    assert (names(result.pvcs_deleted), result.waits) == (names(world.pvcs), ())


def with_a_hanging_pod(manifest, mishap=World.hang):
    world = World.running(manifest)
    mishap(world, world.pods[0])
    world.settle()
    return world


@pytest.mark.parametrize(
    ("pvcs", "strategy", "pods", "status", "headline"),
    [
        (
            True,
            {},
            2,
            2,
            "Loses data  cloneset/web in default: after a stall, 2 pods recreated, with the PVCs deleted",
        ),
        (True, {"partition": 1}, 1, 2, "after a stall, 1 pod recreated, with the PVCs deleted"),
        (False, {}, 2, 0, "Stalls  cloneset/web in default: after a stall, 2 pods recreated\n"),
        (True, {"type": "InPlaceIfPossible"}, 0, 0, "Stalls  cloneset/web in default: no pod is touched"),
        (True, {"paused": True}, 0, 0, "Stalls  cloneset/web in default: no pod is touched"),
    ],
)
def test_a_stall_does_not_hide_what_follows_it(tmp_path, capsys, pvcs, strategy, pods, status, headline):
    world = World.running(cloneset(pvcs=pvcs, updateStrategy={"maxUnavailable": 1, "partition": 2}))
    world.edit(new_image("shop:2"))
    world.settle()
    [canary] = (pod for pod in world.pods if pod.containers[0]["image"] == "shop:2")
    world.set_ready(canary, False)
    world.react()
    world.add(builders.node(canary.node_name, ready=False))
    manifest = cloneset(image="shop:2", pvcs=pvcs, updateStrategy={"maxUnavailable": 1, "partition": 0} | strategy)
    line = ["plan", "-f", saved(tmp_path, manifest, "web.json"), "--state", saved(tmp_path, plain_list(world.snapshot))]

    assert run([*line, "--fail-on", "data-loss"]) == status
    assert headline in capsys.readouterr().out
    assert run([*line, "--fail-on", "recreate", "-o", "json"]) == (2 if pods else 0)
    [document] = json.loads(capsys.readouterr().out)["workloads"]
    assert (document["recreatedAfterStall"], document["losesData"]) == (pods, bool(status))


@pytest.mark.parametrize("mishap", [World.hang, World.fail])
def test_a_hanging_pod_does_not_hide_the_loss_behind_it(mishap):
    manifest = cloneset(pvcs=True, updateStrategy={"maxUnavailable": 1})
    world = with_a_hanging_pod(manifest, mishap)
    result = foresee(world, patched(manifest, new_image("shop:2")))
    assert result.recreated == names(world.pods)
    assert names(result.pvcs_deleted) == [f"data-{name}" for name in names(world.pods)]
    assert result.stalls
    assert "On the way it stalls: 1 replica waiting" in review_text(Review([result], volumes=world.snapshot), Style())


def test_a_hanging_pod_with_no_update_behind_it_is_just_a_stall():
    manifest = cloneset(pvcs=True)
    result = foresee(with_a_hanging_pod(manifest), manifest)
    assert (result.stalls, result.waves, result.pvcs_deleted) == (True, (), ())


def test_a_surge_is_blamed_for_the_pvcs_that_it_costs_an_update_in_place():
    strategy = {"type": "InPlaceIfPossible", "maxUnavailable": 0, "maxSurge": 1}
    _, result = foresee_patch(cloneset(pvcs=True, updateStrategy=strategy), new_image("shop:2"))
    assert (len(result.pvcs_deleted), result.recreate_causes) == (1, ["spec.updateStrategy.maxSurge"])


def test_pods_to_delete_is_blamed_for_the_pod_that_it_names():
    world = World.running(cloneset())
    result = foresee(world, cloneset(scaleStrategy={"podsToDelete": [world.pods[1].name]}))
    assert (result.recreated, result.recreate_causes) == ([world.pods[1].name], ["spec.scaleStrategy.podsToDelete"])


def test_a_template_that_is_failing_already_is_warned_of_and_its_cure_is_not():
    manifest = cloneset(updateStrategy=IN_PLACE)
    world = World.running(manifest)
    world.edit(new_image("unpullable:2"))
    world.settle()
    [warning] = foresee(world, patched(manifest, new_image("unpullable:2"))).warnings
    assert "ImagePullBackOff" in warning
    assert foresee(world, patched(manifest, new_image("shop:3"))).warnings == ()


@pytest.mark.slow
def test_a_mistyped_replica_count_is_refused_and_not_played():
    assert foresee_patch(cloneset(), {"spec": {"replicas": 2_000_000_000}})[1].path == "spec.replicas"


@pytest.mark.parametrize(
    ("spec", "is_defaulted", "extra", "is_noted"),
    [
        pytest.param({"pvcs": True, "updateStrategy": IN_PLACE}, False, [webhook()], True, id="at risk"),
        pytest.param({"pvcs": True, "updateStrategy": IN_PLACE}, True, [webhook()], False, id="defaulted"),
        pytest.param({"pvcs": True, "updateStrategy": IN_PLACE}, False, [], False, id="no webhook"),
        pytest.param({"updateStrategy": IN_PLACE}, False, [webhook()], False, id="no PVCs"),
    ],
)
def test_status_has_a_note_exactly_when_an_image_edit_would_cost_pvcs(spec, is_defaulted, extra, is_noted):
    stored = cloneset(**spec)
    if is_defaulted:
        stored["spec"]["template"] = with_webhook_defaults(stored["spec"]["template"], (1, 9))
    world = World.running(stored)
    [report] = examine([world.workload], Snapshot([*world.snapshot, *extra]), world.context).workloads
    assert (any("lacks the defaults" in notice for notice in report.summary.notices), report.findings) == (is_noted, ())
    edited = copy.deepcopy(stored)
    edited["spec"]["template"]["spec"]["containers"][0]["image"] = "shop:2"
    assert bool(foresee(world, edited, extra=extra).pvcs_deleted) == is_noted


def test_a_field_that_the_last_applied_manifest_had_is_removed_and_any_other_stays():
    held = cloneset(updateStrategy=IN_PLACE | {"partition": 2})
    dropped = patched(cloneset(updateStrategy=IN_PLACE), new_image("shop:2"))
    note = {"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(held)}}}
    assert len(foresee(World.running(held), dropped).in_place) == 1
    assert len(foresee(World.running(patched(held, note)), dropped).in_place) == 3


@pytest.mark.parametrize(
    ("is_defaulted", "options", "recreated", "assumed"),
    [
        pytest.param(True, {"extra": [webhook()]}, 0, False, id="the webhook puts the defaults back"),
        pytest.param(True, {}, 3, False, id="without it they are lost"),
        pytest.param(False, {"extra": [webhook()]}, 3, False, id="the first edit under a new webhook pulls them in"),
        pytest.param(True, {"unknown": [MutatingConfiguration]}, 0, True, id="a defaulted template suggests a webhook"),
        pytest.param(False, {"unknown": [MutatingConfiguration]}, 0, True, id="a bare template suggests none"),
    ],
)
def test_template_defaults_are_added_only_by_the_webhook(is_defaulted, options, recreated, assumed):
    manifest, stored = cloneset(updateStrategy=IN_PLACE), cloneset(updateStrategy=IN_PLACE)
    if is_defaulted:
        stored["spec"]["template"] = with_webhook_defaults(stored["spec"]["template"], (1, 9))
    result = foresee(World.running(stored), patched(manifest, new_image("shop:2")), **options)
    assert len(result.recreated) == recreated
    assert any("webhook" in each for each in result.assumptions) == assumed


def test_a_masked_value_invents_no_rollout_and_is_owned_up_to():
    world = World.running(patched(cloneset(), new_env("masked-" + "0a" * 12)))
    result = foresee(world, patched(cloneset(), new_env("secret")))
    assert result.waves == ()
    assert "1 masked value" in result.assumptions[0]


def test_a_long_scattered_rollout_is_cut_short_without_losing_a_pod_or_a_pvc(monkeypatch):
    monkeypatch.setattr("kubectl_kruise.simulate.forecast.run._POD_VISITS_IN_FULL", 0)
    scattered = {"maxUnavailable": 1, "scatterStrategy": [{"key": "zone", "value": "a"}]}
    _, result = foresee_patch(cloneset(replicas=60, pvcs=True, updateStrategy=scattered), new_env())
    assert (len(result.recreated), len(result.pvcs_deleted), result.min_available) == (60, 60, 59)
    assert 0 < result.pods_in_later_waves == 60 - len(result.waves)


def test_a_change_that_would_be_refused_names_its_field():
    _, result = foresee_patch(cloneset(), {"spec": {"updateStrategy": {"partition": "half"}}})
    assert result.path == "spec.updateStrategy.partition"
    with pytest.raises(InvalidField, match=r"spec\.selector: cannot be changed"):
        foresee_patch(cloneset(), {"spec": {"selector": {"matchLabels": {"tier": "front"}}}})


def test_the_screen_leads_with_the_loss():
    world, result = foresee_patch(cloneset(pvcs=True, updateStrategy=IN_PLACE | {"partition": 2}), new_env())
    [pod] = result.recreated
    assert review_text(Review([result], volumes=world.snapshot), Style()).splitlines() == [
        f"✖ Loses data  cloneset/web in {world.workload.namespace}: 1 pod recreated, 1 PVC deleted",
        "",
        "PVCs deleted",
        f"  data-{pod}: 1Gi, no volume bound",
        "",
        f"Recreated, because a field changed that cannot be updated in place: {pod}",
        f"  {ENV_PATH}",
        "",
        "In 1 wave to 3 pods, never fewer than 2 available",
        f"  1. delete {pod}; create 1 pod",
        "Then it holds: partition 2 keeps 2 pods old",
        "",
        "Assumes: it is applied by kubectl, client-side (worked out with no server dry run)",
        "Assumes: new and updated pods become ready",
    ]


@pytest.mark.parametrize(
    ("spec", "recreated", "removed", "added"),
    [
        ({"reserveOrdinals": [1]}, [], ("db-1",), 1),
        ({"reserveOrdinals": [0], **new_image("shop:2")["spec"]}, ["db-1", "db-2"], ("db-0",), 1),
        ({"replicas": 2, **new_image("shop:2")["spec"]}, ["db-0", "db-1"], ("db-2",), 0),
    ],
)
def test_a_pod_counts_as_recreated_only_if_its_ordinal_gets_another(spec, recreated, removed, added):
    _, result = foresee_patch(statefulset(), {"spec": spec})
    assert (result.recreated, result.removed, result.added) == (recreated, removed, added)


def test_a_pod_counts_as_recreated_only_if_its_node_gets_another():
    manifest = daemonset(pod={"nodeSelector": {"pool": "old"}})
    world = NodeWorld(manifest)
    for name, labels in {"a": {"pool": "old"}, "b": {"pool": "old", "gpu": "yes"}, "c": {"gpu": "yes"}}.items():
        world.label(world.node(name), labels)
    world.settle()
    moved = daemonset(pod={"nodeSelector": {"pool": None, "gpu": "yes"}})
    result = foresee(world, moved)
    assert (result.recreated, result.removed, result.added) == ([world.pod_on("b").name], (world.pod_on("a").name,), 1)
