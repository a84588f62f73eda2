"""A running loop outlives what happens to its server, its credentials, its clock and its workloads."""

import json
import sys
import time

import pytest

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.crds import install_crds
from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.resources import CLONESETS, LEASES, PODS, PVCS
from tests.support.manifests import cloneset
from tests.support.proxy import Answer, DropReply, Pass, nth
from tests.support.upstream import give_lease_to_manager
from tests.support.watching import Running, uids

SERVICE_ACCOUNTS = "/api/v1/namespaces/{}/serviceaccounts"
EXEC_VERSION = "client.authentication.k8s.io/v1"


def settled_loop(cluster, **options):
    loop = cluster.start_kruise("reconcile", **options)
    cluster.eventually(lambda: "settled" in loop.stdout)
    return loop


def scales_to(cluster, web, replicas):
    web.edit({"spec": {"replicas": replicas}})
    cluster.eventually(lambda: web.ready_images() == {"shop:1": replicas})


def test_it_carries_on_after_a_restart_of_the_api_server(cluster):
    web = Running(cluster, cloneset(replicas=1, pvcs=True))
    loop = settled_loop(cluster)
    before = uids(web.pods() + web.pvcs())

    cluster.stop_api_server()
    cluster.eventually(lambda: "standing by" in loop.stderr)
    cluster.sandbox.restart_api_server()

    scales_to(cluster, web, 2)
    assert before.items() <= uids(web.pods() + web.pvcs()).items()
    assert loop.stdout.count("create pod/") == 2


@pytest.mark.parametrize("source", ["tokenFile", "exec"])
def test_it_waits_out_expired_credentials_and_picks_up_new_ones(cluster, tmp_path, source):
    token_file, accounts = tmp_path / "token", SERVICE_ACCOUNTS.format(cluster.namespace)
    subjects = [{"kind": "Group", "name": f"system:serviceaccounts:{cluster.namespace}"}]
    binding = {"roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}, "subjects": subjects}
    header = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding"}
    cluster.create({**header, "metadata": {"name": cluster.namespace}, **binding})

    def log_in(name):
        cluster.client.request("POST", accounts, body={"metadata": {"name": name}})
        token = cluster.client.request("POST", f"{accounts}/{name}/token", body={"spec": {}})["status"]["token"]
        answer = {"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": {"token": token}}
        token_file.write_text(token if source == "tokenFile" else json.dumps(answer))
        return token

    script = f"print(open({str(token_file)!r}).read())"
    plugin = {"apiVersion": EXEC_VERSION, "command": sys.executable, "args": ["-c", script], "interactiveMode": "Never"}
    user = {source: str(token_file) if source == "tokenFile" else plugin}
    kubeconfig = cluster.sandbox.write_kubeconfig(tmp_path / "config", namespace=cluster.namespace, user=user)
    first = log_in("first")
    web = Running(cluster, cloneset(replicas=1))
    loop = settled_loop(cluster, kubeconfig=kubeconfig)

    cluster.client.request("DELETE", f"{accounts}/first")
    cluster.eventually(lambda: "rejected the credentials" in loop.stderr)
    second = log_in("second")

    scales_to(cluster, web, 2)
    assert not any(token in loop.stdout + loop.stderr for token in (first, second))


def _shift_clock(seconds):
    real = time.time
    time.time = lambda: real() + seconds


def an_hour_fast():
    _shift_clock(3600)


def an_hour_slow():
    _shift_clock(-3600)


@pytest.mark.parametrize("wrong_clock", [an_hour_fast, an_hour_slow])
def test_a_wrong_clock_moves_no_timer_and_no_lease(cluster, launch, wrong_clock):
    web = Running(cluster, cloneset(replicas=1, minReadySeconds=1))
    slow = Running(cluster, cloneset("slow", replicas=1, minReadySeconds=1800))
    loop = launch("reconcile", wrong_clock)

    cluster.eventually(lambda: web.read().get("status", {}).get("availableReplicas") == 1)
    cluster.eventually(lambda: slow.read().get("status", {}).get("readyReplicas") == 1)
    assert slow.read()["status"]["availableReplicas"] == 0
    assert Lease(cluster.get(LEASES, OWN_LEASE)).renewed_at == pytest.approx(time.time(), abs=600)

    give_lease_to_manager(cluster, duration=1800)
    cluster.eventually(lambda: "standing by: kruise-manager is running" in loop.log.read_text())


def test_a_workload_that_is_deleted_and_recreated_in_mid_pass_gets_nothing_of_the_old_plan(cluster, proxy):
    def recreate():
        cluster.delete(CLONESETS, "web")
        cluster.create(cloneset(replicas=1, image="shop:2", pvcs=True))

    web = Running(cluster, cloneset(replicas=30, pvcs=True))
    proxy.rule = nth(
        2, Pass(after=recreate), lambda each: each.path.endswith("/pods") and each.is_write and not each.query
    )
    loop = cluster.start_kruise("reconcile --concurrency 1", kubeconfig=proxy.kubeconfig)

    cluster.eventually(lambda: web.ready_images() == {"shop:2": 1} and len(web.pvcs()) == 1)
    cluster.eventually(lambda: web.read().get("status", {}).get("availableReplicas") == 1)
    assert (web.read()["status"]["replicas"], len(web.revisions())) == (1, 1)
    assert "delete " not in loop.stdout


def test_orphans_outlive_their_crd_and_the_loop_works_again_when_it_returns(cluster):
    web = Running(cluster, cloneset(replicas=1, pvcs=True))
    loop = settled_loop(cluster)
    before = uids(web.pods() + web.pvcs())
    cluster.kubectl("delete clonesets.apps.kruise.io web --cascade=orphan")

    cluster.remove_crds(CLONESETS)
    cluster.eventually(lambda: "trying again" in loop.stderr)
    list(install_crds(cluster.client, KINDS))
    web = Running(cluster, cloneset(replicas=1, pvcs=True))

    cluster.eventually(lambda: web.read().get("status", {}).get("availableReplicas") == 1)
    # A CloneSet finds its pods by owner, so the new one makes its own and leaves the orphans alone.
    assert before.items() < uids(web.pods() + web.pvcs()).items()
    assert (len(cluster.list(PODS)), len(cluster.list(PVCS))) == (2, 2)


def test_a_gateways_404_does_not_make_it_forget_a_workload(cluster, proxy):
    web = Running(cluster, cloneset(replicas=1))
    lose_write = nth(1, DropReply(applied=False), lambda each: each.path.endswith("/web/status"))
    lose_look_up = nth(1, Answer(404, body=b"no such route"), lambda each: each.path.endswith("/clonesets/web"))
    proxy.rule = lambda request: lose_write(request) or lose_look_up(request)

    cluster.kruise("reconcile --until-settled --timeout 90s", kubeconfig=proxy.kubeconfig)

    assert web.read()["status"]["availableReplicas"] == 1
