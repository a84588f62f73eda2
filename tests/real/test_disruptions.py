"""Pods and nodes that go away without our doing."""

from kubectl_kruise.model.resources import NODES
from tests.real.three_kinds import TARGETS, ThreeKinds
from tests.support.watching import is_ready, uids


def wait_until_replaced(shop, pods):
    gone = set(uids(pods.values()).values())
    shop.cluster.eventually(lambda: not gone & set(uids(shop.pods().values()).values()))
    shop.wait_until_serving("1")


def test_an_evicted_pod_is_replaced_and_finds_its_data(cluster):
    shop = ThreeKinds(cluster)
    signatures = shop.signatures()

    drained = shop.on_node("node-1")
    for name in drained:
        cluster.evict(name)
    wait_until_replaced(shop, drained)

    greedy = shop.on_node("node-2")
    for name in greedy:
        cluster.provoke_eviction(name)
    # A CloneSet never deletes a pod that has ended, and only a pod of the same name can have its PVC.
    cluster.eventually(lambda: any(pod["status"]["phase"] in ("Failed", "Succeeded") for pod in shop.web.pods()))
    shop.delete_as_advised("web", "pod-name-held")
    wait_until_replaced(shop, greedy)

    assert (shop.signatures(), shop.fewest_ready()) == (signatures, 1)
    assert shop.verdicts("--check") == {"Healthy"}


def test_a_rollout_waits_for_a_stopped_kubelet_and_goes_on_when_it_is_back(cluster):
    shop = ThreeKinds(cluster)
    identities, signatures = shop.identities(), shop.signatures()

    cluster.lose_node("node-2")
    cluster.eventually(lambda: not is_ready(cluster.get(NODES, "node-2")) and len(shop.ready()) == len(TARGETS))
    shop.set_image("2")
    cluster.eventually(lambda: all(workload.is_observed() for workload in shop.workloads))

    for screen in shop.explanations():
        assert "Healthy" not in screen
        assert "NodeLost" in screen
    # A DaemonSet leaves a lost node out of its budget, and so may be updating its other pod.
    spared = shop.on_node("node-1").keys()
    assert {name for name in spared if not name.startswith(shop.agent.name)} <= shop.ready() & shop.pods("1").keys()
    cluster.eventually(lambda: shop.ready() == spared)

    cluster.restore_node("node-2")
    shop.wait_until_serving("2")
    assert shop.running_images() == {shop.image("2")}
    assert (shop.identities(), shop.signatures()) == (identities, signatures)
