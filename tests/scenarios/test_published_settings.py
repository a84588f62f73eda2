"""Other commands follow the flags of a running `reconcile`."""

import json

import yaml

from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS
from tests.support.manifests import template
from tests.support.statefulsets import statefulset
from tests.support.watching import Running, names

GATE = "--feature-gates StatefulSetStartOrdinal"


def test_status_dump_and_plan_need_not_be_told_again(cluster):
    # A manager that is down, and has that gate off.
    spec = {"selector": {"matchLabels": {"app": "manager"}}, "template": template("manager", "kruise-manager:v1.9.0")}
    metadata = {"name": "kruise-controller-manager"}
    cluster.create(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec | {"replicas": 0}}
    )
    manifest = statefulset(replicas=2, ordinals={"start": 5})
    db = Running(cluster, manifest, ADVANCED_STATEFULSETS)
    loop = cluster.start_kruise(f"reconcile {GATE}=true")
    cluster.eventually(lambda: "settled" in loop.stdout)
    assert names(db.pods()) == ["db-5", "db-6"]

    def verdict(line):
        workloads = json.loads(cluster.kruise(f"status {line} --stuck-after 1s -o json").stdout)["workloads"]
        return next(each["verdict"] for each in workloads if each["namespace"] == cluster.namespace)

    (cluster.directory / "one.yaml").write_text(cluster.kruise("dump").stdout)
    (cluster.directory / "all.yaml").write_text(cluster.kruise("dump -A").stdout)
    assert [verdict(line) for line in ("", "-A", "-f one.yaml", "-f all.yaml")] == ["Healthy"] * 4
    assert "would" not in cluster.kruise("reconcile --dry-run").stdout
    assert verdict(f"{GATE}=false") == "Stuck"

    def deletes_first_pod(flags):
        smaller = yaml.safe_dump(statefulset(replicas=1, ordinals={"start": 5}))
        document = json.loads(cluster.kruise(f"plan -f - -o json {flags}", input=smaller).stdout)
        return "db-5" in document["workloads"][0]["removed"]

    assert [*map(deletes_first_pod, ["", "--state all.yaml", f"{GATE}=false"])] == [False, False, True]
