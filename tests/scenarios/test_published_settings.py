"""Other commands follow the flags of a running `reconcile`."""

import json

import yaml

from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS
from tests.support.statefulsets import statefulset
from tests.support.watching import Running, names

FLAGS = "--kruise-version 1.8 --feature-gates StatefulSetStartOrdinal=true"


def test_status_dump_and_plan_need_not_be_told_again(cluster):
    manifest = statefulset(replicas=2, ordinals={"start": 5})
    db = Running(cluster, manifest, ADVANCED_STATEFULSETS)
    loop = cluster.start_kruise("reconcile --kruise-version 1.6")
    cluster.eventually(lambda: "settled" in loop.stdout)
    assert names(db.pods()) == ["db-0", "db-1"]

    def verdict(line):
        return json.loads(cluster.kruise(f"status {line} --stuck-after 1s -o json").stdout)["workloads"][0]["verdict"]

    (cluster.directory / "one.yaml").write_text(cluster.kruise("dump").stdout)
    (cluster.directory / "all.yaml").write_text(cluster.kruise("dump -A").stdout)
    assert [verdict(line) for line in ("", "-A", "-f one.yaml", "-f all.yaml")] == ["Healthy"] * 4
    assert "would" not in cluster.kruise("reconcile --dry-run").stdout
    assert verdict(FLAGS) != "Healthy"

    manifest["spec"]["replicas"] = 3
    forecast = cluster.kruise("plan -f - -o json", input=yaml.safe_dump(manifest)).stdout
    assert ("db-2" in forecast, "db-7" in forecast) == (True, False)
