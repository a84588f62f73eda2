import pytest

from kubectl_kruise.diagnose.report import Verdict
from kubectl_kruise.kind_api.summary import Mood
from kubectl_kruise.kinds.daemonset.view import GENERATION_ANNOTATION
from tests.support.builders import node, patched
from tests.support.daemonsets import IN_PLACE, NATIVE, NodeWorld, daemonset, rolling_update, taint, with_pre_delete_hook
from tests.support.evidence import LONG, codes, event, lease, own_lease, report_of
from tests.support.manifests import new_image


def running(**rolling):
    return NodeWorld.running(daemonset(rolling=rolling))


def finding(world, code):
    [found] = [each for each in report_of(world, after=LONG).all_findings if each.code == code]
    return found


def lose(world, name):
    world.set_ready(world.pod_on(name), False)
    world.patch(world.node(name), {"status": node(name, ready=False)["status"]})


@pytest.mark.parametrize("rolling", [{}, {"maxSurge": 1}, IN_PLACE])
def test_a_bad_image_is_the_one_finding_and_only_once_it_is_overdue(rolling):
    world = running(**rolling)
    world.roll_to("unpullable")
    assert (codes(report_of(world)), codes(report_of(world, after=LONG))) == ([], ["new-pods-unhealthy"])


def test_a_pod_that_is_down_on_a_lost_and_tainted_node_is_not_healthy_although_it_is_not_counted():
    world = running()
    lose(world, "a")
    world.patch(world.node("a"), taint("NoSchedule", "node.kubernetes.io/unreachable"))
    world.settle()
    [workload] = report_of(world, after=LONG).workloads
    assert (len(world.pods), workload.verdict) == (3, Verdict.DEGRADED)


def test_a_pod_stuck_on_a_lost_node_is_blamed_for_the_budget_unless_there_is_room():
    world = running()
    lose(world, "a")
    world.roll_to(2)
    assert codes(report_of(world, after=LONG)) == ["terminating-node-lost", "budget-spent-elsewhere"]
    assert "maxUnavailable 1 is taken up by node a" in finding(world, "budget-spent-elsewhere").summary
    world.edit(**rolling_update(maxUnavailable=2))
    world.settle()
    assert codes(report_of(world, after=LONG)) == ["terminating-node-lost"]


@pytest.mark.parametrize(("holder", "code"), [(lease, "budget-spent-elsewhere"), (own_lease, "controller-stalled")])
def test_a_lost_and_tainted_node_stops_the_official_controller_but_is_no_excuse_for_ours(holder, code):
    world = running(paused=True)
    lose(world, "a")
    world.patch(world.node("a"), taint("NoSchedule"))
    world.roll_to(2)
    world.edit(**rolling_update(paused=False))
    world.snapshot.put(holder(world.now + LONG))
    assert codes(report_of(world, after=LONG)) == ["node-not-ready", code]


def test_a_failed_pod_in_backoff_is_not_taken_for_a_stalled_controller():
    world = running()
    world.patch(world.fail(world.pod_on("a")), {"status": {"reason": "NodePorts"}})
    world.snapshot.put(lease(world.now + LONG))
    assert codes(report_of(world, after=LONG)) == ["new-pods-unhealthy"]
    assert finding(world, "new-pods-unhealthy").evidence == ("NodePorts on a",)


def test_a_pod_that_came_up_new_behind_a_partition_is_no_overshoot():
    world = running(partition=3)
    world.delete(world.pod_on("a"))
    world.roll_to(2)
    assert codes(report_of(world, after=LONG)) == ["partition-holds"]


def test_the_remedy_for_a_node_selector_removes_the_selector():
    world = running(selector={"matchLabels": {"canary": "yes"}})
    world.roll_to(2)
    assert '"selector":null' in finding(world, "partition-holds").remedy


def test_pods_from_before_in_place_updates_were_chosen_are_announced_as_recreations():
    world = running()
    world.edit(new_image("shop:2", **rolling_update(paused=True, **IN_PLACE)))
    world.settle()
    assert finding(world, "inplace-not-possible").evidence == ("it was created without the InPlaceUpdateReady gate",)


def test_only_a_burst_of_zero_is_a_finding():
    world = NodeWorld.running(daemonset(burstReplicas=1, rolling={"maxUnavailable": 3}))
    world.edit(new_image("shop:2"))
    assert "scale-throttled" not in codes(report_of(world, after=LONG))
    world.edit(burstReplicas=0)
    world.settle()
    assert codes(report_of(world, after=LONG)) == ["scale-throttled"]


def test_a_copied_generation_annotation_is_reported_once_it_holds_a_change_back():
    world = NodeWorld.running(patched(daemonset(), metadata={"annotations": {GENERATION_ANNOTATION: "1"}}))
    assert codes(report_of(world, after=LONG)) == []
    world.roll_to(2)
    assert f"{GENERATION_ANNOTATION}-" in finding(world, "update-paused").remedy


def test_a_hook_that_holds_a_pod_on_an_excluded_node_is_named():
    world = NodeWorld.running(with_pre_delete_hook(daemonset()))
    world.patch(world.node("a"), taint("NoExecute"))
    world.settle()
    assert codes(report_of(world, after=LONG)) == ["hook-waiting"]


def test_a_status_that_miscounts_the_nodes_is_misleading():
    world = running()
    world.patch(world.workload, {"status": {"numberAvailable": 1}})
    assert finding(world, "status-misleading").evidence == ("status.numberAvailable is 1, and the pods say 3",)


def test_a_pod_on_a_keep_only_node_is_shown_as_healthy():
    world = running()
    world.patch(world.node("a"), taint("NoSchedule"))
    world.settle()
    report = report_of(world, after=LONG)
    assert codes(report) == []
    assert [pod.mood for pod in report.workloads[0].inventory.revisions[0].pods] == [Mood.GOOD] * 3


def test_a_native_set_whose_pods_are_refused_quotes_its_controllers_event():
    world = NodeWorld(daemonset(version=NATIVE))
    world.snapshot.put(event(world.workload, "FailedCreate", "violates PodSecurity", world.now))
    assert finding(world, "create-rejected").summary.startswith("3 pods cannot be created")
