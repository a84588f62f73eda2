import pytest

from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, BATCH_RELEASES, CLONESETS, CRDS
from tests.support.bare_objects import workload


def specs(cluster):
    return {crd["metadata"]["name"]: (crd["metadata"]["uid"], crd["spec"]) for crd in cluster.list(CRDS)}


def test_a_dry_run_changes_nothing_and_a_real_run_leaves_the_kinds_usable(cluster):
    cluster.remove_crds()
    assert cluster.kruise("install-crds --dry-run").stdout.count("created (dry run)") == 4
    assert not cluster.list(CRDS)

    assert cluster.kruise("install-crds").stdout.count("created") == 4
    cluster.create(workload(CLONESETS, "web", replicas=1, fieldOfTomorrow={"a": 1}))
    cluster.create(workload(ADVANCED_STATEFULSETS, "db", replicas=1, reserveOrdinals=[1, "3-5"]))
    cluster.kubectl("scale clone/web asts/db --replicas=7")
    assert cluster.get(CLONESETS, "web")["spec"]["fieldOfTomorrow"] == {"a": 1}
    assert cluster.kubectl("get clone -o wide --no-headers").stdout.split()[1::3] == ["7", "shop:1"]
    assert cluster.get(ADVANCED_STATEFULSETS, "db")["spec"]["replicas"] == 7


@pytest.mark.parametrize("cluster", ["ours", "kruise-1.9.0"], indirect=True)
def test_only_absent_crds_are_created(cluster):
    cluster.remove_crds(BATCH_RELEASES)
    before = specs(cluster)
    output = cluster.kruise("install-crds").stdout
    assert output.count("left as it is") == 3
    assert "crd/batchreleases.rollouts.kruise.io created" in output
    assert {name: specs(cluster)[name] for name in before} == before


def test_a_missing_right_is_one_line(cluster):
    result = cluster.kruise("install-crds", kubeconfig=cluster.user([]), check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "customresourcedefinition" in result.stderr
