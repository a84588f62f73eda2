"""The loop as users deploy it: the image from our Dockerfile, with the manifests in deploy/."""

import json
import re

from kubectl_kruise.model.resources import LEASES, PODS
from tests.real.harness import dockerfile
from tests.real.harness.packages import CHECKOUT
from tests.real.three_kinds import ThreeKinds
from tests.support.watching import is_ready, names

OURS = "app.kubernetes.io/name=kubectl-kruise"


def test_the_loop_runs_in_a_pod_and_its_standby_takes_over(cluster, tmp_path):
    cluster.registry.push("kubectl-kruise:latest", dockerfile.build(tmp_path))
    for manifest in sorted((CHECKOUT / "deploy").glob("*.yaml"), reverse=True):
        # A kubelet with no cgroups can panic when a pod that has requests is deleted.
        text = re.sub(r"requests: \{.*\}", "requests: {}", manifest.read_text())
        cluster.kubectl("apply -f -", input=text.replace("shop", cluster.namespace))
    cluster.kubectl("rollout status deployment/kubectl-kruise --timeout=200s")
    loops = names(cluster.list(PODS, OURS))

    def log(pod):
        return [json.loads(line) for line in cluster.kubectl("logs", pod).stdout.splitlines()]

    shop = ThreeKinds(cluster, reconcile=False)
    identities = shop.identities()
    holder = cluster.get(LEASES, "kubectl-kruise")["spec"]["holderIdentity"]
    [leader] = [name for name in loops if name in holder]
    assert any("create" in entry["message"] or entry.get("verb") == "create" for entry in log(leader))
    assert "forbidden" not in json.dumps(log(leader)).lower()

    cluster.delete(PODS, leader)
    shop.set_image("2")
    shop.wait_until_serving("2")

    assert (shop.identities(), shop.running_images()) == (identities, {shop.image("2")})
    assert shop.verdicts("--check", "--stuck-after=0s") == {"Healthy"}
    [standby] = [cluster.get(PODS, name) for name in loops if name != leader]
    assert (is_ready(standby), standby["status"]["containerStatuses"][0]["restartCount"]) == (True, 0)
