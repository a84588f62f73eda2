"""`-A` renews an idle namespace's Lease rarely, and still keeps every other instance out."""

import signal
from pathlib import Path

import pytest

from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.resources import CLONESETS, LEASES, PODS
from tests.support.manifests import cloneset

EVERYTHING = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]


def populate(cluster, count):
    """The test's own namespace comes last, so that it does not get the heartbeat Lease."""
    namespaces = [cluster.add_namespace() for _ in range(count - 1)]
    for namespace in namespaces:
        cluster.create(cloneset(replicas=0) | {"metadata": {"name": "web", "namespace": namespace}})
    return namespaces


def lease_of(cluster, namespace=None):
    return Lease(cluster.get(LEASES, OWN_LEASE, namespace=namespace) or {"metadata": {"name": OWN_LEASE}})


def start_everywhere(cluster, count, **options):
    populate(cluster, count)
    loop = cluster.start_kruise("reconcile -A", **options)
    cluster.eventually(lambda: loop.stdout.count(": settled") >= count - 1)
    cluster.create(cloneset(replicas=0))
    cluster.eventually(lambda: loop.stdout.count(": settled") >= count and lease_of(cluster).heartbeat_namespace)
    return loop


def scale(cluster, replicas):
    cluster.patch(CLONESETS, "web", {"spec": {"replicas": replicas}})
    cluster.eventually(lambda: len(cluster.list(PODS)) >= replicas)


def creations(loop):
    return loop.stdout.count("create pod/")


def test_at_rest_over_50_namespaces_it_writes_two_leases_a_second_at_most(cluster, proxy):
    loop = start_everywhere(cluster, 50, kubeconfig=proxy.kubeconfig)
    heartbeat = lease_of(cluster).heartbeat_namespace

    def renewals_in_next_beats(beats):
        proxy.requests.clear()
        cluster.eventually(lambda: sum(f"/{heartbeat}/leases" in each.path for each in proxy.writes) >= beats)
        return [each for each in proxy.writes if "/leases" in each.path]

    renewals_in_next_beats(1)
    renewals = renewals_in_next_beats(6)
    times = [Lease(each.json).renewed_at for each in renewals]
    assert len(renewals) - 1 <= 2 * (max(times) - min(times))
    assert len({each.path for each in renewals}) > 5
    if (tasks := Path(f"/proc/{loop.pid}/task")).exists():
        cluster.eventually(lambda: len([*tasks.iterdir()]) < 25)

    # However long ago its Lease was renewed, a namespace is written to only after another renewal.
    oldest = min(map(Lease, cluster.client.list(LEASES, None).items), key=_age_of_ours(lease_of(cluster).holder))
    assert cluster.client.now() - oldest.renewed_at > 10
    proxy.requests.clear()
    cluster.patch(CLONESETS, "web", {"spec": {"replicas": 1}}, namespace=oldest.namespace)
    cluster.eventually(lambda: creations(loop))
    assert next(each for each in proxy.writes if f"/{oldest.namespace}/" in each.path).path.endswith(OWN_LEASE)

    loop.send_signal(signal.SIGTERM)
    assert loop.wait() == 0
    assert [each for each in map(Lease, cluster.client.list(LEASES, None).items) if each.holder == oldest.holder] == []


def _age_of_ours(holder):
    return lambda lease: (lease.holder != holder, lease.renewed_at or 0)


def test_a_paused_loop_is_replaced_before_its_long_lease_ends_and_then_writes_nothing(cluster):
    first = start_everywhere(cluster, 30)
    assert "another kubectl-kruise" in cluster.kruise("reconcile --once", check=False).stderr
    second = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "standing by: another kubectl-kruise" in second.stderr)
    scale(cluster, 1)

    first.send_signal(signal.SIGSTOP)
    abandoned = lease_of(cluster)
    scale(cluster, 2)
    assert abandoned.renewed_at + 15 <= lease_of(cluster).renewed_at < abandoned.expires_at

    cluster.patch(CLONESETS, "web", {"spec": {"replicas": 3}})
    first.send_signal(signal.SIGCONT)
    cluster.eventually(lambda: "standing by: another kubectl-kruise" in first.stderr and creations(second) == 2)
    assert (creations(first), len(cluster.list(PODS))) == (1, 3)


@pytest.mark.parametrize("rival", ["the earlier release", "narrow rights"])
def test_whoever_cannot_judge_the_heartbeat_waits_until_the_lease_ends(cluster, request, rival):
    first = start_everywhere(cluster, 8)
    if rival == "narrow rights":
        tenant = cluster.user(EVERYTHING, namespaced=True)
        second = cluster.start_kruise("reconcile --assume-no-manager", kubeconfig=tenant)
    else:
        second = request.getfixturevalue("earlier_release").start_kruise("reconcile")
    cluster.eventually(lambda: "standing by: another kubectl-kruise" in second.stderr)
    scale(cluster, 1)

    first.send_signal(signal.SIGSTOP)
    abandoned = lease_of(cluster)
    scale(cluster, 2)
    taken = lease_of(cluster)
    assert taken.renewed_at >= abandoned.expires_at
    assert taken.heartbeat_namespace == ""
    # The earlier release leaves our annotations there, and they must not pass for its own.
    assert (taken.manager_settings is None) == (rival == "the earlier release")

    cluster.patch(CLONESETS, "web", {"spec": {"replicas": 3}})
    first.send_signal(signal.SIGCONT)
    cluster.eventually(lambda: "standing by: another kubectl-kruise" in first.stderr and creations(second) == 2)
    assert (creations(first), len(cluster.list(PODS))) == (1, 3)


def test_a_namespace_that_the_earlier_release_holds_is_left_to_it_until_it_goes(cluster, earlier_release):
    others = populate(cluster, 6)
    cluster.create(cloneset(replicas=0))
    first = earlier_release.start_kruise("reconcile")
    cluster.eventually(lambda: "settled" in first.stdout)
    second = cluster.start_kruise("reconcile -A")
    cluster.eventually(lambda: "standing by: another" in second.stderr and second.stdout.count("settled") >= 5)
    assert {lease_of(cluster, each).heartbeat_namespace for each in others} <= {"", *others}

    scale(cluster, 1)
    cluster.eventually(lambda: creations(first) == 1)
    first.send_signal(signal.SIGTERM)
    assert first.wait() == 0
    scale(cluster, 2)
    cluster.eventually(lambda: creations(second) == 1)
    assert len(cluster.list(PODS)) == 2
