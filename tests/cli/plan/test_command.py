import json
import random

import pytest
import yaml

from kubectl_kruise.common.patches import patched
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import FaultProxy
from tests.support.watching import Running, uids

SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}}


def plan(cluster, *manifests, flags="", **options):
    return cluster.kruise(f"plan -f - {flags}", input=yaml.safe_dump_all(manifests), check=False, **options)


def random_manifest(chance):
    strategy = {
        "type": chance.choice(["ReCreate", "InPlaceIfPossible", "InPlaceIfPossible"]),
        **chance.choice([{"maxUnavailable": 1}, {"maxUnavailable": "50%"}, {"maxUnavailable": 0, "maxSurge": 1}]),
        **chance.choice([{}, {}, {"partition": 1}, {"partition": "50%"}]),
    }
    manifest = cloneset(
        replicas=chance.randint(2, 5), image=f"shop:{chance.randint(1, 3)}", pvcs=True, updateStrategy=strategy
    )
    if chance.random() < 0.3:
        manifest["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "MODE", "value": "fast"}]
    return manifest


def revisions_by_uid(pods):
    return {pod["metadata"]["uid"]: pod["metadata"]["labels"]["controller-revision-hash"] for pod in pods}


@pytest.mark.parametrize("seed", [1, 2])
def test_forecasts_come_true_pod_by_pod_and_pvc_by_pvc(cluster, seed):
    chance = random.Random(seed)
    web = Running(cluster, cloneset(replicas=4, pvcs=True))
    web.settle()
    fates = set()
    for _ in range(5):
        manifest = random_manifest(chance)
        pods, pvcs, revisions = uids(web.pods()), uids(web.pvcs()), revisions_by_uid(web.pods())
        [foreseen] = json.loads(plan(cluster, manifest, flags="-o json").stdout)["workloads"]

        cluster.kubectl("apply -f -", input=json.dumps(manifest))
        web.settle()

        after, pvcs_after = revisions_by_uid(web.pods()), set(uids(web.pvcs()).values())
        happened = {
            "inPlace": sorted(name for name, uid in pods.items() if after.get(uid, revisions[uid]) != revisions[uid]),
            "gone": sorted(name for name, uid in pods.items() if uid not in after),
            "claimsDeleted": sorted(name for name, uid in pvcs.items() if uid not in pvcs_after),
        }
        foreseen["gone"] = sorted(foreseen["recreated"] + foreseen["removed"])
        assert happened == {key: foreseen[key] for key in happened}, manifest
        assert len(after) == len(pods) + foreseen["added"] - len(foreseen["removed"])
        fates.update(key for key, names in happened.items() if names)
    assert fates == {"inPlace", "gone", "claimsDeleted"}


def test_it_writes_nothing_passes_over_other_kinds_and_fails_only_on_what_it_is_asked_to(cluster, tmp_path):
    manifest = cloneset()
    Running(cluster, manifest).settle()
    changed = patched(manifest, new_image("shop:2"))

    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as proxy:
        statuses = [
            plan(cluster, SERVICE, None, changed, flags=flags, kubeconfig=proxy.kubeconfig).returncode
            for flags in ("", "--fail-on data-loss", "--fail-on recreate")
        ]

    assert statuses == [0, 0, 2]
    assert {request.query.get("dryRun") for request in proxy.requests if request.is_write} == {"All"}
    assert not any("secrets" in request.path for request in proxy.requests)


def test_a_masked_dump_gives_the_forecast_that_the_cluster_does(cluster):
    manifest = cloneset(pvcs=True)
    manifest["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "TOKEN", "value": "hunter2hunter2"}]
    Running(cluster, manifest).settle()
    (cluster.directory / "dump.yaml").write_text(cluster.kruise("dump").stdout)
    smaller = patched(manifest, {"spec": {"replicas": 2}})

    live, saved = (
        plan(cluster, smaller, flags=f"-o json --fail-on data-loss {state}") for state in ("", "--state dump.yaml")
    )

    assert (live.returncode, saved.returncode) == (2, 2)
    [from_cluster], [from_dump] = (json.loads(each.stdout)["workloads"] for each in (live, saved))
    assert from_dump | {"assumptions": []} == from_cluster | {"assumptions": []}
    assert (len(from_dump["claimsDeleted"]), from_dump["recreated"]) == (1, [])


def test_a_dump_without_pvcs_is_refused_with_the_kind_that_it_lacks(cluster):
    Running(cluster, cloneset(pvcs=True)).settle()
    saved = cluster.kubectl("get clonesets,pods,controllerrevisions -o yaml").stdout
    (cluster.directory / "dump.yaml").write_text(saved)

    result = plan(cluster, cloneset(pvcs=True), flags="--state dump.yaml")

    assert result.returncode == 1
    assert "without its persistentvolumeclaims" in result.stderr


def test_a_bad_manifest_is_named_and_the_others_are_still_forecast(cluster):
    elsewhere = patched(cloneset("far"), {"metadata": {"namespace": "other"}})
    newer = cloneset("next") | {"apiVersion": "apps.kruise.io/v1beta1"}
    mistyped = cloneset("Web"), cloneset("typo") | {"kind": "cloneset"}, cloneset("bad", replicas=-1)
    result = plan(cluster, *mistyped, elsewhere, newer, cloneset(), flags=f"-n {cluster.namespace}")

    assert result.returncode == 1
    assert "(new): 3 pods added" in result.stdout
    assert sorted(line.split(": ")[1:3] for line in result.stderr.splitlines()) == [
        ["cloneset/Web", "metadata.name"],
        ["cloneset/bad", "spec.replicas"],
        ["cloneset/far", "metadata.namespace"],
        ["cloneset/next", "apiVersion"],
        ["cloneset/typo", "kind"],
    ]


def test_empty_input_does_not_pass_for_a_harmless_change(cluster):
    result = cluster.kruise("plan -f - --fail-on data-loss", input="", check=False)
    assert (result.returncode, "holds no objects" in result.stderr) == (1, True)
