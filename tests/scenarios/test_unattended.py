"""The loop as the example manifests run it: as their service account, with their arguments."""

import json
import re
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
import yaml

from kubectl_kruise.model.resources import (
    ADVANCED_DAEMONSETS,
    ADVANCED_STATEFULSETS,
    BATCH_RELEASES,
    DEPLOYMENTS,
    EVENTS,
)
from tests.support.daemonsets import daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.releases import deployment
from tests.support.statefulsets import retention, statefulset
from tests.support.upstream import give_lease_to_manager
from tests.support.watching import Running

DEPLOY = Path(__file__).parents[2] / "deploy"


def example(cluster, name):
    return list(yaml.safe_load_all((DEPLOY / name).read_text().replace("shop", cluster.namespace)))


@pytest.fixture
def service_account(cluster):
    for manifest in example(cluster, "rbac.yaml"):
        cluster.create(manifest)
    subject = f"system:serviceaccount:{cluster.namespace}:kubectl-kruise"
    for right in ("list nodes", "create pods"):
        cluster.eventually(
            lambda right=right: cluster.kubectl(f"auth can-i {right} --as {subject}", check=False).returncode == 0
        )
    token = cluster.kubectl("create token kubectl-kruise").stdout.strip()
    return cluster.sandbox.write_kubeconfig(
        cluster.directory / "account", namespace=cluster.namespace, user={"token": token}
    )


def fetch(port, path):
    try:
        with urlopen(f"http://127.0.0.1:{port}{path}", timeout=30) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as refusal:
        return refusal.code, refusal.read().decode()


def start_as_deployed(cluster, kubeconfig=None):
    [manifest] = example(cluster, "deployment.yaml")
    cluster.kubectl("apply --dry-run=server -f -", input=json.dumps(manifest))
    command = manifest["spec"]["template"]["spec"]["containers"][0]["command"]
    on_loopback = [re.sub("--listen=.*", "--listen=0", word) for word in command[1:]]
    loop = cluster.start_kruise(on_loopback, kubeconfig=kubeconfig)
    return loop, cluster.eventually(lambda: re.search(r"http://127\.0\.0\.1:(\d+)", loop.stderr))[1]


def test_the_example_role_is_enough_for_a_whole_life_and_for_yielding(cluster, service_account):
    loop, port = start_as_deployed(cluster, service_account)
    strategy = {"type": "InPlaceIfPossible", "maxUnavailable": 2}
    web = Running(cluster, cloneset(replicas=2, pvcs=True, revisionHistoryLimit=0, updateStrategy=strategy))
    cluster.eventually(lambda: web.ready_images() == {"shop:1": 2})

    web.edit(new_image("shop:2", replicas=1))
    cluster.eventually(lambda: (web.ready_images(), len(web.pvcs()), len(web.revisions())) == ({"shop:2": 1}, 1, 1))
    cluster.eventually(lambda: cluster.list(EVENTS))
    assert {json.loads(line)["event"] for line in loop.stderr.splitlines()} == {"note"}
    assert 'kubectl_kruise_writes_total{kind="PersistentVolumeClaim",verb="delete"} 1.0' in fetch(port, "/metrics")[1]

    give_lease_to_manager(cluster)
    cluster.eventually(lambda: 'kubectl_kruise_workloads{state="standing_by"} 1.0' in fetch(port, "/metrics")[1])


@pytest.mark.parametrize(
    ("target", "resource", "manifest"),
    [
        ("asts/web", ADVANCED_STATEFULSETS, statefulset("web", pvcs=True, **retention(deleted="Delete"))),
        ("ads/web", ADVANCED_DAEMONSETS, daemonset("web")),
        ("deployment/web", DEPLOYMENTS, deployment()),
    ],
    ids=["statefulset", "daemonset", "canary"],
)
def test_the_example_role_is_enough_to_release_the_other_kinds(cluster, service_account, target, resource, manifest):
    loop, _ = start_as_deployed(cluster, service_account)
    web = Running(cluster, manifest, resource)
    cluster.eventually(lambda: web.ready_images() == {"shop:1": 3})

    cluster.kruise(f"release start {target} --batches 1,100% --image app=shop:2")
    cluster.eventually(lambda: "batch 1 of 2 (1) is ready" in loop.stdout + loop.stderr)
    assert web.ready_images()["shop:2"] == 1
    cluster.kruise(f"release promote {target} --to end --force")
    cluster.eventually(lambda: cluster.get(BATCH_RELEASES, "web")["status"]["phase"] == "Completed")
    cluster.eventually(lambda: web.ready_images() == {"shop:2": 3})
    assert "forbidden" not in (loop.stdout + loop.stderr).lower()


def test_it_stays_healthy_but_is_not_ready_while_the_api_server_is_down(cluster):
    _, port = start_as_deployed(cluster)
    cluster.eventually(lambda: fetch(port, "/readyz")[0] == 200)

    cluster.stop_api_server()
    cluster.eventually(lambda: fetch(port, "/readyz")[0] == 503)
    assert (fetch(port, "/healthz")[0], fetch(port, "/other")[0]) == (200, 404)


def test_an_address_that_is_taken_is_named(cluster):
    _, port = start_as_deployed(cluster)
    result = cluster.kruise(f"reconcile --listen {port}", check=False)
    assert (result.returncode, f"error: cannot listen on 127.0.0.1:{port}" in result.stderr) == (1, True)
