import pytest

from kubectl_kruise.model.resources import CLONESETS, DEPLOYMENTS, PODS
from tests.support.daemonsets import daemonset
from tests.support.everyday import deployment
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import statefulset

MIGRATE = "migrate CloneSet --from Deployment --src-name web"


def images(cluster):
    live = (pod for pod in cluster.list(PODS) if not pod["metadata"].get("deletionTimestamp"))
    return sorted(pod["status"]["containerStatuses"][0]["image"].rpartition("/")[2] for pod in live)


def replicas(cluster):
    return tuple(cluster.get(resource, "web")["spec"]["replicas"] for resource in (DEPLOYMENTS, CLONESETS))


@pytest.mark.parametrize(
    ("strategy", "updated", "last_line"),
    [
        ({"type": "InPlaceIfPossible"}, 3, "partitioned roll out complete: 3 new pods have been updated..."),
        ({"type": "InPlaceOnly", "partition": "50%"}, 1, "partitioned roll out complete: 1 new pods have been"),
        ({"maxSurge": 1, "maxUnavailable": 0}, 3, "CloneSet rolling update complete 3 pods at revision web-"),
    ],
)
def test_status_is_done_only_when_the_expected_pods_run_the_new_image(cluster, running, strategy, updated, last_line):
    running(updateStrategy=strategy)
    cluster.kruise("set image web app=shop:2")
    status = cluster.start_kruise("rollout status clone/web")
    cluster.eventually(lambda: status.stdout == "Waiting for CloneSet spec update to be observed...\n")

    cluster.start_kruise("reconcile")

    assert status.wait() == 0
    assert images(cluster) == ["shop:1"] * (3 - updated) + ["shop:2"] * updated
    assert status.stdout.splitlines()[-1].startswith(last_line)
    assert ("Note: only 1 of 3 pods are updated" in status.stderr) == (updated == 1)


@pytest.mark.parametrize(("manifest", "kind"), [(statefulset("db"), "asts"), (daemonset("db"), "ads")])
def test_the_other_kinds_are_followed_and_undone(cluster, manifest, kind):
    cluster.create(manifest)
    cluster.start_kruise("reconcile")
    steps = {"set image {} app=shop:1": "shop:1", "set image {} app=shop:2": "shop:2", "rollout undo {}": "shop:1"}
    for command, image in steps.items():
        cluster.kruise(command.format(f"{kind}/db"))
        last_line = cluster.kruise(f"rollout status {kind}/db --timeout 120s").stdout.splitlines()[-1]
        assert last_line.startswith(f"Advanced {manifest['kind']} rolling update complete 3 pods at revision db-")
        assert images(cluster) == [image] * 3


def test_a_timeout_explains_the_stall(cluster, running):
    running()
    cluster.patch(CLONESETS, "web", new_image("shop:2", updateStrategy={"paused": True}))
    cluster.kruise("reconcile --once")
    waiting = "Waiting for partitioned roll out to finish: 0 out of 3 new pods have been updated...\n"
    assert cluster.kruise("rollout status web --watch=false").stdout == waiting

    result = cluster.kruise("rollout status web --timeout 1s", check=False)

    assert (result.returncode, result.stdout) == (1, waiting)
    assert "update-paused" in result.stderr
    assert result.stderr.endswith("error: timed out waiting for the condition\n")


def test_status_ends_when_the_workload_is_deleted(cluster):
    cluster.create(cloneset())
    status = cluster.start_kruise("rollout status web")
    cluster.eventually(lambda: status.stdout)
    cluster.delete(CLONESETS, "web")
    assert (status.wait(), status.stderr) == (1, "error: object has been deleted\n")


def test_a_migration_shrinks_the_deployment_only_for_available_pods(cluster):
    cluster.create(deployment())
    assert cluster.kruise(f"{MIGRATE} --create").stderr == "Successfully created from Deployment/web to CloneSet/web\n"
    cluster.kruise(f"{MIGRATE} --dry-run=server")
    assert replicas(cluster) == (3, 0)

    migration = cluster.start_kruise(f"{MIGRATE} --max-surge 2")
    cluster.eventually(lambda: "scale out 2" in migration.stderr)
    assert replicas(cluster) == (3, 2)
    cluster.start_kruise("reconcile")

    assert migration.wait() == 0
    assert migration.stderr.endswith("Successfully migrated 3 replicas from Deployment/web to CloneSet/web\n")
    assert replicas(cluster) == (0, 3)


def test_a_migration_that_times_out_says_where_it_stopped(cluster):
    cluster.create(deployment())
    cluster.create(cloneset(replicas=0))
    result = cluster.kruise(f"{MIGRATE} --timeout-seconds 1", check=False)
    assert (result.returncode, replicas(cluster)) == (1, (3, 1))
    assert "error: failed to migrate: timed out" in result.stderr
    assert "scale in 0, CloneSet/web scale out 1" in result.stderr.splitlines()[-1]
