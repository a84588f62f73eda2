"""No write goes out unless we are the one writer, and were so when we read what it rests on."""

import signal
import threading
from contextlib import ExitStack

import pytest

from kubectl_kruise.controller.election.blocker import Blocker
from kubectl_kruise.controller.election.leadership import LeaderElection, NotTheWriter
from kubectl_kruise.controller.election.own_lease import OwnLease, Pace
from kubectl_kruise.controller.election.upstream_watch import UpstreamWatch
from kubectl_kruise.controller.election.upstreams import Upstreams
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.resources import LEASES, PODS
from kubectl_kruise.model.upstream import KRUISE_MANAGER
from tests.support.manifests import cloneset
from tests.support.proxy import Answer, DropReply, FaultProxy, Pass, nth
from tests.support.upstream import give_lease_to_manager
from tests.support.watching import Running


def own_lease(cluster, namespace=None):
    return Lease(cluster.get(LEASES, OWN_LEASE, namespace=namespace))


def is_pod_creation(request):
    return request.method == "POST" and request.path.endswith("/pods") and "dryRun" not in request.query


class Sleeper:
    """A loop with a namespace and a proxy of its own, which is stopped at rest and then given something to do."""

    def __init__(self, cluster, proxy):
        self.cluster, self.proxy, self.namespace = cluster, proxy, cluster.add_namespace()
        cluster.create(cloneset(replicas=1) | {"metadata": {"name": "web", "namespace": self.namespace}})
        self.loop = cluster.start_kruise("reconcile", "-n", self.namespace, kubeconfig=proxy.kubeconfig)

    def suspend(self):
        self.cluster.eventually(lambda: "settled" in self.loop.stdout)
        # Just after a reply, so that no write has passed its check and is still to be sent.
        self.cluster.eventually(lambda: any(each.path.endswith("/events") for each in self.proxy.writes))
        stopped = threading.Event()
        stop = Pass(after=lambda: (self.loop.send_signal(signal.SIGSTOP), stopped.set()))
        self.proxy.rule = nth(1, stop, lambda each: each.method == "PUT")
        self.cluster.eventually(stopped.is_set)
        self.cluster.kubectl("scale", "clonesets.apps.kruise.io/web", "--replicas=2", "-n", self.namespace)

    def resume(self):
        self.cluster.eventually(lambda: not own_lease(self.cluster, self.namespace).is_live(self.cluster.client.now()))
        self.wake()

    def wake(self):
        self.proxy.requests.clear()
        self.loop.send_signal(signal.SIGCONT)

    def pods(self):
        return self.cluster.list(PODS, namespace=self.namespace)

    def accepted_writes(self):
        return [each.path for each in self.proxy.writes if each.status != 409]


def test_after_a_suspension_it_writes_only_once_it_is_the_one_writer_again(cluster, tmp_path):
    with ExitStack() as stack:
        proxies = (stack.enter_context(FaultProxy(cluster.kubeconfig, tmp_path / name)) for name in "abc")
        alone, replaced, overruled = sleepers = [Sleeper(cluster, proxy) for proxy in proxies]
        for sleeper in sleepers:
            sleeper.suspend()
        rival = cluster.start_kruise("reconcile", "-n", replaced.namespace)

        alone.resume()
        cluster.eventually(lambda: len(alone.pods()) == 2)
        steps = [(each.method, each.path.rpartition("/")[2]) for each in alone.proxy.requests if not each.is_watch]
        assert steps.index(("PUT", OWN_LEASE)) < steps.index(("GET", "pods")) < steps.index(("POST", "pods"))
        assert alone.accepted_writes()[0].endswith(OWN_LEASE)

        cluster.eventually(lambda: "settled" in rival.stdout)
        replaced.wake()
        cluster.eventually(lambda: "standing by: another kubectl-kruise" in replaced.loop.stderr)
        assert (replaced.accepted_writes(), len(replaced.pods())) == ([], 2)

        # As after a laptop's sleep: the connections look fine, and no news will ever come through them.
        for watch in overruled.proxy.watches("leases"):
            watch.leave_half_open()
        overruled.proxy.event_rule = lambda request, event: not request.path.endswith("/leases")
        give_lease_to_manager(cluster)
        overruled.resume()
        cluster.eventually(lambda: "standing by: kruise-manager is running" in overruled.loop.stderr)
        assert all(path.endswith(OWN_LEASE) for path in overruled.accepted_writes())
        assert len(overruled.pods()) == 1


def test_the_lease_of_a_killed_instance_is_waited_out(cluster, proxy):
    web = Running(cluster, cloneset(replicas=2, pvcs=True))
    proxy.rule = nth(1, DropReply(after=lambda: doomed.send_signal(signal.SIGKILL)), is_pod_creation)
    doomed = cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
    assert doomed.wait() == -signal.SIGKILL
    lapses_at = own_lease(cluster).expires_at

    cluster.kruise("reconcile --once")

    assert own_lease(cluster).renewed_at >= lapses_at
    assert (len(web.pods()), len(web.pvcs())) == (2, 2)


def test_a_manager_that_appears_in_mid_pass_stops_the_very_next_write(cluster, proxy):
    def let_the_manager_in():
        give_lease_to_manager(cluster)
        cluster.eventually(lambda: not own_lease(cluster).holder)

    web = Running(cluster, cloneset(replicas=20))
    proxy.rule = nth(3, Pass(after=let_the_manager_in), is_pod_creation)
    loop = cluster.start_kruise("reconcile --concurrency 1", kubeconfig=proxy.kubeconfig)

    cluster.eventually(lambda: "standing by: kruise-manager is running" in loop.stderr)
    assert len(web.pods()) == 3
    assert "status" not in web.read()


@pytest.fixture
def election(proxied_client):
    upstreams = Upstreams(proxied_client, assumes_no_manager=False)
    election = LeaderElection(proxied_client, KINDS, Manager(), upstreams, lambda: None)
    yield election
    election.close(release=True)
    upstreams.close()


def leadership_of(cluster, election, *, other_than=None):
    def attempt():
        leadership = election.ask_for_leadership(
            CloneSet({"metadata": {"name": "web", "namespace": cluster.namespace}})
        )
        return not isinstance(leadership, Blocker) and leadership != other_than and leadership

    return cluster.eventually(attempt)


def test_a_plan_from_an_earlier_leadership_gets_no_writer(cluster, election):
    web = CloneSet(cluster.create(cloneset()))
    earlier = leadership_of(cluster, election)
    cluster.delete(LEASES, OWN_LEASE)
    later = leadership_of(cluster, election, other_than=earlier)

    election.writer_for(web, later)
    with pytest.raises(NotTheWriter):
        election.writer_for(web, earlier)


def test_a_namespace_that_is_left_and_wanted_again_is_not_written_to_while_its_lease_goes_back(
    cluster, proxy, election
):
    leadership_of(cluster, election)
    proxy.rule = nth(1, Pass(before=lambda: threading.Event().wait(1)), lambda each: b'Identity":""' in each.body)
    election.leave(cluster.namespace)
    cluster.eventually(lambda: any(b'Identity":""' in each.body for each in proxy.writes))

    leadership_of(cluster, election)

    assert [each.status for each in proxy.writes if not each.json["spec"]["holderIdentity"]] == [200]
    assert own_lease(cluster).holder


@pytest.mark.parametrize("refusal", [404, 409])
def test_a_renewal_that_finds_the_lease_changed_ends_the_leadership_at_once(cluster, proxy, proxied_client, refusal):
    proxy.rule = lambda request: Answer(refusal) if request.method == "PUT" else None
    lease = OwnLease(proxied_client, cluster.namespace, "us", {})
    lease.take_turn(Pace())
    assert (lease.leadership, lease.allows_writes) == (1, True)
    lease.take_turn(Pace())
    assert (lease.leadership, lease.allows_writes) == (None, False)


def test_a_manager_that_came_during_an_outage_is_known_before_the_outage_is_over(cluster, proxy, proxied_client):
    verdicts = []
    watch = None
    watch = UpstreamWatch(
        proxied_client, KRUISE_MANAGER, lambda: watch and verdicts.append(watch.blocker()), assumes_no_manager=False
    )
    try:
        cluster.eventually(lambda: proxy.watches("leases"))
        proxy.rule = lambda request: Answer(503) if request.path.endswith("/leases") else None
        proxy.watches("leases")[0].cut()
        cluster.eventually(watch.blocker)
        give_lease_to_manager(cluster)
        verdicts.clear()
        proxy.rule = lambda request: None
        cluster.eventually(lambda: verdicts and verdicts[-1] and verdicts[-1].is_from_controller)
        assert None not in verdicts
    finally:
        watch.stop()


def test_a_failed_first_look_for_the_manager_leaves_no_watch_behind(proxy, proxied_client):
    proxy.rule = lambda request: Answer(400) if request.path.endswith("/leases") else None
    before = set(threading.enumerate())
    with pytest.raises(KubeError):
        UpstreamWatch(proxied_client, KRUISE_MANAGER, lambda: None, assumes_no_manager=False)
    assert [each.name for each in set(threading.enumerate()) - before if each.name.startswith("watch")] == []


def test_standing_by_is_announced_again_after_the_workloads_that_waited_are_gone(cluster):
    web = Running(cluster, cloneset(replicas=0))
    loop = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "settled" in loop.stdout)
    give_lease_to_manager(cluster)
    cluster.eventually(lambda: "standing by: kruise-manager" in loop.stderr)

    cluster.delete(web.resource, "web")
    Running(cluster, cloneset("other", replicas=0))

    cluster.eventually(lambda: loop.stderr.count("standing by: kruise-manager") == 2)
