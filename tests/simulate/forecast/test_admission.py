import pytest

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.quota import ResourceQuota
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import with_pvc_defaults, with_webhook_defaults
from kubectl_kruise.model.webhooks import MutatingConfiguration
from kubectl_kruise.planner.rescue.patches import exclusion
from kubectl_kruise.simulate.forecast import Harm, applied, as_manifest, forecast_each_way
from tests.support.builders import NAMESPACE
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import statefulset
from tests.support.webhooks import configuration, entry
from tests.support.world import World

WEB = cloneset(pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})
BY_TEAM = {"namespaceSelector": {"matchLabels": {"team": "shop"}}}


def webhook(plural="clonesets", **fields):
    hook = entry("mutating", "apps.kruise.io", plural, "CREATE", "UPDATE", **fields)
    return MutatingConfiguration(configuration(MutatingConfiguration, hook))


def as_the_webhook_stores(manifest):
    spec = manifest["spec"]
    pvcs = with_pvc_defaults(spec.get("volumeClaimTemplates", [])) or None
    template = with_webhook_defaults(spec["template"], (1, 9))
    return patched(manifest, {"spec": {"template": template, "volumeClaimTemplates": pvcs}})


def foresee(world, manifests, *extra):
    snapshot, view = Snapshot([*world.snapshot, *extra]), type(world.workload)
    parts = [as_manifest(each, NAMESPACE) for each in manifests]
    changes = [applied(view, each, snapshot.get(view, NAMESPACE, each["metadata"]["name"])) for each in parts]
    return forecast_each_way(changes, snapshot, world.context)


@pytest.mark.parametrize(
    ("extra", "loses_data", "may_lose_data"),
    [
        pytest.param([webhook()], False, False, id="called"),
        pytest.param(
            [webhook(namespaceSelector={"matchExpressions": [exclusion(NAMESPACE)]})], True, False, id="rescue"
        ),
        pytest.param([webhook(objectSelector={"matchLabels": {"a": "b"}})], True, False, id="other objects"),
        pytest.param(
            [webhook(**BY_TEAM), Namespace({"metadata": {"name": NAMESPACE, "labels": {"team": "shop"}}})],
            False,
            False,
            id="selected by a label",
        ),
        pytest.param([webhook(failurePolicy="Ignore")], False, True, id="it may fail unnoticed"),
    ],
)
def test_an_image_goes_in_place_only_if_the_webhook_sees_the_write(extra, loses_data, may_lose_data):
    [result] = foresee(World.running(as_the_webhook_stores(WEB)), [patched(WEB, new_image("shop:2"))], *extra)
    is_open = any(Harm.DATA_LOSS in each.harms for each in result.unknowns)
    assert (result.loses_data, is_open) == (loses_data, may_lose_data)


def test_the_defaults_of_a_pvc_template_are_no_change_to_it():
    world = World.running(as_the_webhook_stores(WEB), gates={"RecreatePodWhenChangeVCTInCloneSetGate": True})
    [result] = foresee(world, [patched(WEB, new_image("shop:2"))], webhook())
    assert (len(result.in_place), result.loses_data) == (3, False)


@pytest.mark.parametrize(
    ("manifest", "plural", "spec", "path"),
    [
        (statefulset(), "statefulsets", {"serviceName": "other"}, "spec.serviceName"),
        (statefulset(), "statefulsets", {"podManagementPolicy": "Parallel"}, "spec.podManagementPolicy"),
        (
            cloneset(updateStrategy={"type": "InPlaceOnly"}),
            "clonesets",
            {"template": {"spec": {"hostname": "a"}}},
            "spec.template.spec.hostname",
        ),
    ],
)
def test_what_the_webhook_refuses_is_refused_only_where_it_runs(manifest, plural, spec, path):
    world, edited = World.running(as_the_webhook_stores(manifest)), [patched(manifest, {"spec": spec})]
    [refused], [accepted] = foresee(world, edited, webhook(plural)), foresee(world, edited)
    assert (refused.path, isinstance(accepted, InvalidField)) == (path, False)


def quota(name, used, hard, **spec):
    status = {"hard": {name: hard}, "used": {name: used}}
    return ResourceQuota({"metadata": {"name": "team", "namespace": NAMESPACE}, "spec": spec, "status": status})


def with_cpu(limit):
    container = {"name": "app", "image": "shop:1", "resources": {"limits": {"cpu": limit}}}
    return {"template": {"spec": {"containers": [container]}}}


@pytest.mark.parametrize(
    ("spec", "limit", "stalls"),
    [
        ({"replicas": 5}, quota("pods", "3", "5"), False),
        ({"replicas": 6}, quota("pods", "3", "5"), True),
        ({"replicas": 6}, quota("pods", "3", "5", scopes=["Terminating"]), False),
        ({"replicas": 2}, quota("pods", "3", "1"), False),
        ({"replicas": 4}, quota("requests.storage", "3Gi", "3500Mi"), True),
        (with_cpu("1"), quota("requests.cpu", "0", "3"), False),
        (with_cpu("1100m"), quota("requests.cpu", "0", "3"), True),
        (with_cpu("1") | {"updateStrategy": {"maxSurge": 1, "maxUnavailable": 1}}, quota("pods", "3", "3"), False),
        (with_cpu("1") | {"updateStrategy": {"maxSurge": 1, "maxUnavailable": 0}}, quota("pods", "3", "3"), True),
    ],
)
def test_pods_that_a_quota_has_no_room_for_are_a_stall(spec, limit, stalls):
    [result] = foresee(World.running(WEB), [patched(WEB, {"spec": spec})], limit)
    assert result.stalls == stalls


def test_the_workloads_of_one_input_share_a_quota():
    results = foresee(
        World.running(WEB), [cloneset("a", replicas=2), cloneset("b", replicas=2)], quota("pods", "3", "6")
    )
    assert [each.stalls for each in results] == [False, True]
