"""Each cause that these nodes can produce is named as itself, and stays so while the kubelet's statuses cycle."""

import json
from typing import NamedTuple

from kubectl_kruise.model.resources import PODS
from tests.real.harness.images import READINESS_PROBE
from tests.support.manifests import cloneset
from tests.support.pod_history import container_of

_FAILING_PROBE = {"exec": {"command": ["false"]}, "periodSeconds": 1, "failureThreshold": 1}
_NO_SUCH_VOLUME = {"name": "settings", "configMap": {"name": "absent"}}


class Fault(NamedTuple):
    says: str
    container: dict | None = None
    pod: dict | None = None


FAULTS = {
    "no-room": Fault("Insufficient cpu", {"resources": {"requests": {"cpu": "500"}}}),
    "no-such-node": Fault("node affinity/selector", pod={"nodeSelector": {"disk": "none"}}),
    "gated": Fault("scheduling gate example.com/queue", pod={"schedulingGates": [{"name": "example.com/queue"}]}),
    "no-configmap": Fault(
        'configmap "absent" not found',
        {"volumeMounts": [{"name": "settings", "mountPath": "/settings"}]},
        pod={"volumes": [_NO_SUCH_VOLUME]},
    ),
    "no-secret": Fault('secret "absent" not found', {"envFrom": [{"secretRef": {"name": "absent"}}]}),
    "no-image": Fault("cannot pull shop:unpullable: not found", {"image": "shop:unpullable"}),
    "slow-pull": Fault("is still pulling causes:slow", {"image": "causes:slow"}),
    "init": Fault(
        "init container wait has not finished", pod={"initContainers": [{"name": "wait", "image": "shop:1"}]}
    ),
    "no-command": Fault("/absent", {"command": ["/absent"]}),
    "crash": Fault("last exit 1", {"image": "shop:crashing"}),
    "crash-later": Fault("CrashLoopBackOff", {"image": "shop:crashing-later"}),
    "exit-0": Fault("keeps ending with exit 0", {"command": ["true"]}),
    "liveness": Fault("killed for failing its liveness probe", {"livenessProbe": _FAILING_PROBE}),
    "readiness": Fault(
        "does not pass its readiness probe", {"image": "shop:never-ready", "readinessProbe": READINESS_PROBE}
    ),
}
# A loop is told from a few restarts for other reasons by the third.
_LOOPING = ("no-command", "crash", "crash-later", "exit-0", "liveness")


def _broken(name, fault):
    manifest = cloneset(name, replicas=1)
    spec = manifest["spec"]["template"]["spec"]
    spec["containers"][0] |= fault.container or {}
    spec |= fault.pod or {}
    return manifest


def test_each_cause_is_named_and_its_verdict_is_steady(cluster):
    def fewest_restarts():
        pods = [pod for pod in cluster.list(PODS) if pod["metadata"]["labels"]["app"] in _LOOPING]
        return min(container_of(pod)["restartCount"] for pod in pods) if len(pods) == len(_LOOPING) else 0

    samples = []

    def sample():
        report = json.loads(cluster.kruise("status --stuck-after=0s -o json").stdout)
        told = {}
        for each in report["workloads"]:
            shared = [found for found in report["findings"] if f"cloneset/{each['name']}" in found["objects"]]
            told[each["name"]] = each["verdict"], " ".join(found["message"] for found in each["findings"] + shared)
        samples.append(told)
        return told

    with cluster.registry.slow_pull("causes:slow"):
        for name, fault in FAULTS.items():
            cluster.create(_broken(name, fault))
        cluster.start_kruise("reconcile")
        cluster.eventually(lambda: all(pod["status"].get("conditions") for pod in cluster.list(PODS)))
        cluster.eventually(lambda: _is_at_least(fewest_restarts, 3), timeout=240)
        # Through one whole round of ending, backing off and starting again.
        cluster.eventually(lambda: sample() and fewest_restarts() >= 4, timeout=240)

    wrong = {
        name: told[name]
        for told in samples
        for name, fault in FAULTS.items()
        if told[name][0] != "Stuck" or fault.says not in told[name][1]
    }
    print(f"{len(samples)} samples")
    assert wrong == {}
    assert any("cannot open the database" in told["crash"][1] for told in samples)


def _is_at_least(count, wanted):
    try:
        return count() >= wanted
    except KeyError:
        # A pod has no container statuses until its node has seen it.
        return False
