"""Other commands follow the flags of a running `reconcile`."""

import json

import yaml

from kubectl_kruise.controller.election.own_lease import OwnLease, Pace
from kubectl_kruise.model.lease import manager_annotations
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS
from tests.support.manifests import cloneset, new_image, template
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
    for line in ("", "-A", "-f all.yaml"):
        assert "/db: settled" in cluster.kruise(f"reconcile --dry-run {line}").stdout
    assert "would create pod/db-0" in cluster.kruise(f"reconcile --dry-run -A {GATE}=false").stdout
    assert verdict(f"{GATE}=false") == "Stuck"

    def deletes_first_pod(flags):
        smaller = yaml.safe_dump(statefulset(replicas=1, ordinals={"start": 5}))
        document = json.loads(cluster.kruise(f"plan -f - -o json {flags}", input=smaller).stdout)
        return "db-5" in document["workloads"][0]["removed"]

    assert [*map(deletes_first_pod, ["", "--state all.yaml", f"{GATE}=false"])] == [False, False, True]


def test_truncation_keeps_the_revision_that_the_running_version_will_return_to(cluster):
    web = Running(cluster, cloneset(replicas=0))
    web.settle()
    web.edit(new_image("shop:2"))
    web.settle()
    # 1.6 drops this field, so for it alone this is the first template again.
    container = {
        "name": "app",
        "image": "shop:1",
        "resizePolicy": [{"resourceName": "cpu", "restartPolicy": "NotRequired"}],
    }
    web.edit({"spec": {"template": {"spec": {"containers": [container]}}}})
    lease = OwnLease(cluster.client, cluster.namespace, "other", manager_annotations(Manager((1, 6))))
    cluster.eventually(lambda: lease.take_turn(Pace(3600)) or lease.leadership)
    (cluster.directory / "all.yaml").write_text(cluster.kruise("dump -A --show-env").stdout)

    def deletes(flags):
        return (
            f"in {cluster.namespace}: would delete"
            in cluster.kruise(f"history truncate --keep 0 --dry-run {flags}").stdout
        )

    assert [*map(deletes, ["", "-A", "-f all.yaml", "--kruise-version 1.9"])] == [False, False, False, True]
