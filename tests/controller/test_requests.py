"""What a run costs in requests. Far from the cluster, each that waits for another is a round trip."""

import threading
from collections import Counter

import pytest

from kubectl_kruise.controller import passes, work
from kubectl_kruise.controller.observing.rereads import READS_AT_ONCE, is_quicker_across_namespaces
from kubectl_kruise.controller.writing.events import Recorder
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.resources import PODS
from tests.support.manifests import cloneset
from tests.support.proxy import Pass
from tests.support.watching import Running

DEADLINE = 120


def plural(request):
    return request.path.rpartition("/")[2]


def is_list_of_pods(request):
    return plural(request) == "pods" and not (request.is_write or request.is_watch)


class Meeting:
    """Holds the first request of each sort back until all of them have come, which they do only side by side."""

    def __init__(self, *sorts):
        self._awaited, self._barrier = list(sorts), threading.Barrier(len(sorts), timeout=30)

    def __call__(self, request):
        if sort := next((each for each in self._awaited if each(request)), None):
            self._awaited.remove(sort)
            return Pass(before=self._barrier.wait)
        return None

    @property
    def has_happened(self):
        return not (self._awaited or self._barrier.broken)


def test_the_first_questions_are_asked_side_by_side_and_with_nothing_to_do_each_kind_is_listed_once(cluster, proxy):
    Running(cluster, cloneset(replicas=1)).settle()
    proxy.rule = meeting = Meeting(
        lambda each: each.path == "/apis",
        lambda each: each.path == "/version",
        lambda each: each.path == "/apis/apps/v1/daemonsets",
        lambda each: each.path == "/apis/coordination.k8s.io/v1/leases",
    )

    cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig)

    assert meeting.has_happened
    reads = Counter(each.path for each in proxy.requests if not (each.is_write or each.is_watch))
    assert {count for path, count in reads.items() if f"/{cluster.namespace}/" in path} == {1}


def test_a_dry_run_reads_all_else_side_by_side_and_then_the_pods(cluster, proxy):
    Running(cluster, cloneset(pvcs=True))
    names = ("controllerrevisions", "persistentvolumeclaims", "nodes", "kubectl-kruise", cluster.namespace)
    proxy.rule = meeting = Meeting(*(lambda each, name=name: plural(each) == name for name in names))

    cluster.kruise("reconcile --dry-run", kubeconfig=proxy.kubeconfig)

    assert meeting.has_happened
    assert [plural(each) for each in proxy.requests if plural(each) in (*names, "pods")][-1] == "pods"


def audit_all_the_time():
    passes.FIRST_AUDIT_SECONDS = passes._LONGEST_AUDIT_SECONDS = work.FIRST_AUDIT_SECONDS = 0.001


def test_a_single_shot_over_many_namespaces_ends_with_one_read_of_them_all(cluster, proxy, launch):
    namespaces = [cluster.add_namespace() for _ in range(3 * READS_AT_ONCE)]
    for namespace in namespaces:
        # No node has this label, so each workload waits, and its pod stays as it is.
        manifest = cloneset(replicas=1) | {"metadata": {"name": "web", "namespace": namespace}}
        manifest["spec"]["template"]["spec"]["nodeSelector"] = {"nowhere": "true"}
        cluster.create(manifest)

    assert launch("reconcile --once -A", audit_all_the_time).status(DEADLINE) == 0

    assert [len(cluster.list(PODS, namespace=each)) for each in namespaces] == [1] * len(namespaces)
    work_done = [each for each in proxy.writes if "/leases" not in each.path and plural(each) != "events"]
    afterwards = proxy.requests[next(i for i, each in enumerate(proxy.requests) if each is work_done[-1]) :]
    assert sum(map(is_list_of_pods, afterwards)) <= 2 * READS_AT_ONCE


def test_leases_are_given_back_side_by_side(cluster, proxy):
    count = 10
    for namespace in [cluster.add_namespace() for _ in range(count)]:
        cluster.create(cloneset(replicas=0) | {"metadata": {"name": "web", "namespace": namespace}})
    returns = Meeting(*[lambda each: b'"holderIdentity":""' in each.body] * count)
    proxy.rule = returns

    cluster.kruise("reconcile --once -A", kubeconfig=proxy.kubeconfig)

    assert returns.has_happened


def test_the_events_of_different_workloads_go_side_by_side(cluster, proxy, proxied_client):
    workloads = [CloneSet(cluster.create(cloneset(name))) for name in ("api", "db", "web")]
    proxy.rule = meeting = Meeting(*[lambda each: each.is_write] * len(workloads))
    recorder = Recorder(lambda workload: proxied_client)
    for workload in workloads:
        recorder.record(workload, "SuccessfulCreate", "create pod")

    recorder.close(DEADLINE)

    assert meeting.has_happened
    assert [each.status for each in proxy.writes] == [201] * len(workloads)


def test_a_deletion_of_pvcs_that_had_to_wait_for_its_turn_rests_on_a_new_read(cluster, proxy):
    both = [Running(cluster, cloneset(name, replicas=1, pvcs=True)) for name in ("api", "web")]
    cluster.kruise("reconcile --until-settled")
    for each in both:
        each.edit({"spec": {"replicas": 0}})

    cluster.kruise("reconcile --once --concurrency 1", kubeconfig=proxy.kubeconfig)

    steps = [
        "read" if is_list_of_pods(each) else "delete"
        for each in proxy.requests
        if is_list_of_pods(each) or (each.method == "DELETE" and "/persistentvolumeclaims/" in each.path)
    ]
    assert steps.count("delete") == 2
    assert "delete delete" not in " ".join(steps)


@pytest.mark.parametrize(
    ("namespaces", "objects", "is_quicker"),
    [(1, 0, False), (4, 0, False), (5, 100, True), (5, 2_000, False), (50, 5_000, True), (50, 50_000, False)],
)
def test_the_whole_cluster_is_listed_only_when_that_saves_round_trips(namespaces, objects, is_quicker):
    assert is_quicker_across_namespaces(namespaces, 4, objects) == is_quicker
