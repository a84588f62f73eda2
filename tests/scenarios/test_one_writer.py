import signal
import time

import pytest

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.resources import DEPLOYMENTS, LEASES
from tests.support.manifests import cloneset, template
from tests.support.proxy import FaultProxy
from tests.support.upstream import give_lease_to_manager
from tests.support.watching import Running

EVERYTHING_IN_THE_NAMESPACE = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]


def holder(cluster):
    return (cluster.get(LEASES, "kubectl-kruise") or {"spec": {}})["spec"].get("holderIdentity")


@pytest.mark.parametrize("mode", ["--once", "--until-settled", "", "--once --assume-no-manager"])
def test_beside_a_live_manager_nothing_is_written(cluster, tmp_path, mode):
    Running(cluster, cloneset())
    give_lease_to_manager(cluster)

    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as proxy:
        result = cluster.kruise(f"reconcile {mode}", kubeconfig=proxy.kubeconfig, check=False)

    assert result.returncode == 1
    assert result.stderr.startswith("error: kruise-manager is running (Lease kruise-system/kruise-manager is held by")
    assert [request.path for request in proxy.requests if request.is_write] == []


def test_a_dry_run_works_beside_a_live_manager_and_writes_nothing(cluster, tmp_path):
    Running(cluster, cloneset())
    give_lease_to_manager(cluster)

    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as proxy:
        output = cluster.kruise("reconcile --dry-run", kubeconfig=proxy.kubeconfig).stdout

    assert output.count("would create pod/web-") == 3
    assert not any(request.is_write for request in proxy.requests)


def test_a_manager_that_died_long_ago_is_no_obstacle(cluster):
    web = Running(cluster, cloneset())
    give_lease_to_manager(cluster, renewed_ago=600, duration=15)
    web.settle()
    assert len(web.pods()) == 3


def test_a_lease_that_has_only_just_expired_is_watched_before_it_is_believed(cluster):
    web = Running(cluster, cloneset())
    give_lease_to_manager(cluster, renewed_ago=10, duration=3)
    assert "has only just expired" in web.settle().stderr
    assert len(web.pods()) == 3


def test_a_ready_manager_counts_even_without_a_lease(cluster):
    Running(cluster, cloneset())
    spec = {"selector": {"matchLabels": {"app": "manager"}}, "template": template("manager", "kruise-manager:v1.8.3")}
    metadata = {"name": "kruise-controller-manager"}
    cluster.create({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
    cluster.eventually(lambda: cluster.get(DEPLOYMENTS, metadata["name"])["status"].get("readyReplicas"))

    assert "kruise-controller-manager is ready" in cluster.kruise("reconcile --once", check=False).stderr


def test_a_running_loop_yields_to_the_manager_and_resumes_after_it(cluster):
    web = Running(cluster, cloneset(replicas=1))
    loop = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "settled" in loop.stdout)

    give_lease_to_manager(cluster)
    cluster.eventually(lambda: "standing by: kruise-manager is running" in loop.stderr)
    web.edit({"spec": {"replicas": 2}})
    cluster.eventually(lambda: not holder(cluster))
    assert (len(web.pods()), web.read()["status"]["observedGeneration"]) == (1, 1)

    cluster.delete(LEASES, "kruise-manager", namespace="kruise-system")
    cluster.eventually(lambda: len(web.pods()) == 2)


def test_a_manager_whose_clock_is_far_behind_is_noticed_by_its_renewals(cluster):
    Running(cluster, cloneset(replicas=1))
    give_lease_to_manager(cluster, renewed_ago=3600, duration=15)
    loop = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "settled" in loop.stdout)

    renewal = {"spec": {"renewTime": format_time(time.time() - 3500, microseconds=True)}}
    cluster.patch(LEASES, "kruise-manager", renewal, namespace="kruise-system")
    cluster.eventually(lambda: "standing by: kruise-manager is running" in loop.stderr)


def test_a_lease_that_may_not_be_read_needs_the_users_word(cluster):
    web = Running(cluster, cloneset())
    tenant = cluster.user(EVERYTHING_IN_THE_NAMESPACE, namespaced=True)

    refused = cluster.kruise("reconcile --once", kubeconfig=tenant, check=False)
    assert (refused.returncode, web.pods()) == (1, [])
    assert "--assume-no-manager" in refused.stderr

    cluster.kruise("reconcile --once --assume-no-manager", kubeconfig=tenant)
    assert len(web.pods()) == 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_of_two_instances_one_writes_and_the_other_takes_over(cluster, stop):
    web = Running(cluster, cloneset(replicas=1))
    first = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "settled" in first.stdout)
    second = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "standing by: another kubectl-kruise" in second.stderr)

    single_shot = cluster.kruise("reconcile --once", check=False)
    assert single_shot.returncode == 1
    assert holder(cluster) in single_shot.stderr
    web.edit({"spec": {"replicas": 2}})
    cluster.eventually(lambda: len(web.pods()) == 2)
    assert second.stdout == ""

    first.send_signal(stop)
    assert first.wait() == 0
    web.edit({"spec": {"replicas": 3}})
    cluster.eventually(lambda: second.stdout.count("create pod/") == 1)


def test_a_single_shot_gives_its_lease_back(cluster):
    Running(cluster, cloneset())
    cluster.kruise("reconcile --once")
    assert cluster.get(LEASES, "kubectl-kruise")["spec"]["holderIdentity"] == ""
