"""The loop, behind a proxy that delays, drops and expires what it is told."""

from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, PODS
from tests.support.manifests import cloneset
from tests.support.statefulsets import statefulset
from tests.support.watching import Running, names


def pod_creations(proxy):
    return [each for each in proxy.requests if each.method == "POST" and each.path.endswith("/pods")]


def drop_pod_events(proxy):
    proxy.event_rule = lambda request, event: not request.path.endswith("/pods")


def test_a_watch_that_shows_none_of_our_pods_makes_no_duplicates_and_no_endless_wait(cluster, proxy):
    web = Running(cluster, cloneset())
    drop_pod_events(proxy)

    cluster.kruise("reconcile --until-settled --timeout 90s", kubeconfig=proxy.kubeconfig)

    assert web.ready_images() == {"shop:1": 3}
    assert len(pod_creations(proxy)) == 3


def test_an_expired_watch_is_followed_by_a_list_that_finds_what_was_missed(cluster, proxy):
    web = Running(cluster, cloneset())
    loop = cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
    cluster.eventually(lambda: "settled" in loop.stdout)

    drop_pod_events(proxy)
    victim = names(web.pods())[0]
    cluster.delete(PODS, victim)
    cluster.eventually(lambda: cluster.get(PODS, victim) is None)
    for watch in proxy.watches("pods"):
        watch.expire()

    cluster.eventually(lambda: len(web.pods()) == 3)


def test_a_pvc_is_not_deleted_on_the_word_of_a_cache(cluster, proxy):
    web = Running(cluster, cloneset(replicas=1, pvcs=True))
    loop = cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
    cluster.eventually(lambda: "settled" in loop.stdout)
    [pvc] = names(web.pvcs())

    drop_pod_events(proxy)
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": pvc}}]
    spec = {"containers": [{"name": "backup", "image": "backup:1"}], "volumes": volumes}
    cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "backup"}, "spec": spec})
    web.edit({"spec": {"replicas": 0}})

    cluster.eventually(lambda: "keep: another pod mounts" in loop.stdout)
    assert names(web.pvcs()) == [pvc]


def test_at_rest_the_loop_asks_for_nothing_but_its_lease(cluster, proxy):
    Running(cluster, cloneset(replicas=1))
    loop = cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
    cluster.eventually(lambda: "settled" in loop.stdout and any("/events" in each.path for each in proxy.requests))
    seen = len(proxy.requests)

    def since():
        return [(each.method, each.path.rpartition("/")[2]) for each in proxy.requests[seen:] if not each.is_watch]

    cluster.eventually(lambda: len(since()) >= 3)
    assert set(since()) == {("PUT", "kubectl-kruise")}


def test_settled_is_not_believed_on_the_word_of_a_cache(cluster, proxy):
    db = Running(cluster, statefulset(replicas=1, pvcs=True), ADVANCED_STATEFULSETS)
    proxy.event_rule = lambda request, event: not request.path.endswith("/persistentvolumeclaims")

    cluster.kruise("reconcile --until-settled --timeout 90s", kubeconfig=proxy.kubeconfig)

    assert db.read()["status"]["volumeClaims"][0]["compatibleReadyReplicas"] == 1
