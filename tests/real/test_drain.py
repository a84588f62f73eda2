"""`preflight drain` forecasts, and then the real `kubectl drain` has the word."""

import json
import re

from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.resources import PODS, PVCS
from kubectl_kruise.model.webhooks import SERVICE_LABEL, EndpointSlice
from tests.real.harness.images import READINESS_PROBE
from tests.support.builders import disruption_budget, service
from tests.support.daemonsets import daemonset
from tests.support.manifests import cloneset
from tests.support.watching import is_ready

NODE = "node-3"
_OTHERS = "node-1", "node-2"


def running(cluster, manifest):
    container = manifest["spec"]["template"]["spec"]["containers"][0]
    container |= {"image": "shop:1", "readinessProbe": READINESS_PROBE}
    if "volumeClaimTemplates" in manifest["spec"]:
        container["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    cluster.create(manifest)


def by_uid(cluster, resource):
    return {each["metadata"]["uid"]: each for each in cluster.list(resource)}


def names(items):
    return {each["metadata"]["name"] for each in items}


def has_endpoints(cluster, name):
    slices = cluster.list(EndpointSlice.resource, f"{SERVICE_LABEL}={name}")
    return any(EndpointSlice(each).has_ready_endpoint for each in slices)


def test_a_drain_does_what_was_forecast(cluster):
    cluster.afterwards(cluster.kubectl, "uncordon", NODE, *_OTHERS)
    cluster.kubectl("cordon", *_OTHERS)
    running(cluster, cloneset("held", replicas=1))
    running(cluster, cloneset("paced", replicas=2))
    running(cluster, cloneset("fresh", replicas=1, pvcs=True, scaleStrategy={"disablePVCReuse": True}))
    running(cluster, cloneset("local", replicas=2, pvcs=True))
    running(cluster, cloneset("alone", replicas=1, pvcs=True))
    running(cluster, daemonset(pod={"nodeSelector": {"kubernetes.io/hostname": NODE}}))
    for name, limit in ("held", 0), ("paced", 1), ("local", 1):
        cluster.create(disruption_budget(name, maxUnavailable=limit))
    for name in ("paced", "alone"):
        cluster.create(service(name))
    cluster.start_kruise("reconcile")

    def is_settled():
        healthy = [each["status"].get("currentHealthy") for each in cluster.list(DisruptionBudget.resource)]
        return sum(map(is_ready, cluster.list(PODS))) == 8 and healthy == [1, 2, 2] and has_endpoints(cluster, "alone")

    cluster.eventually(is_settled, timeout=240)
    cluster.kubectl("uncordon", *_OTHERS)
    pods, pvcs = by_uid(cluster, PODS), by_uid(cluster, PVCS)

    result = cluster.kruise(f"preflight drain {NODE} -o json", check=False)
    forecast = json.loads(result.stdout)
    assert (result.returncode, forecast["unknown"]) == (2, [])
    entries = [each for each in forecast["pods"] if each["namespace"] == cluster.namespace]

    def named(code, kind):
        objects = (item for each in forecast["findings"] if each["code"] == code for item in each["objects"])
        return {item.partition("/")[2] for item in objects if item.startswith(f"{kind}/")}

    assert {each["owner"]: (each["eviction"], each["replacement"]) for each in entries} == {
        "cloneset/held": ("refused", "elsewhere"),
        "cloneset/paced": ("waits", "elsewhere"),
        "cloneset/fresh": ("evicted", "elsewhere"),
        "cloneset/local": ("refused", "volume-bound"),
        "cloneset/alone": ("evicted", "volume-bound"),
        "ads/agent": ("evicted", "same-node"),
    }
    assert named("drain-blocked", "pdb") == {"held", "local"}
    assert named("drain-empties-service", "service") == {"alone"}
    doomed = {name for each in entries for name in each["deletedClaims"]}
    assert len(doomed) == 1

    drain = cluster.start_kubectl("drain", NODE, "--grace-period=1", *forecast["drainFlags"])

    def has_come_to_rest():
        now = by_uid(cluster, PODS)
        stayed = sorted(pod["metadata"]["labels"]["app"] for uid, pod in now.items() if uid in pods)
        places = sorted(
            (pod["metadata"]["labels"]["app"], _place_of(pod)) for uid, pod in now.items() if uid not in pods
        )
        assert stayed == ["held", "local"]
        assert places == [
            ("agent", "same node"),
            ("alone", "volume"),
            ("fresh", "elsewhere"),
            ("local", "volume"),
            ("paced", "elsewhere"),
            ("paced", "elsewhere"),
        ]
        assert names(pvc for uid, pvc in pvcs.items() if uid not in by_uid(cluster, PVCS)) == doomed
        assert (has_endpoints(cluster, "alone"), has_endpoints(cluster, "paced")) == (False, True)
        return True

    cluster.eventually(has_come_to_rest, timeout=240)
    seen = len(drain.stderr)
    still_refused = names(pod for uid, pod in by_uid(cluster, PODS).items() if uid in pods)
    cluster.eventually(lambda: set(re.findall(r'evicting pods/"([^"]+)"', drain.stderr[seen:])) >= still_refused)
    assert still_refused <= {each["name"] for each in entries if each["eviction"] == "refused"}

    report = json.loads(cluster.kruise("status -o json").stdout)
    codes = {each["name"]: [finding["code"] for finding in each["findings"]] for each in report["workloads"]}
    assert {name for name in codes if "drain-blocked" in codes[name]} == {"held", "local"}


def _place_of(pod):
    if is_ready(pod):
        return "same node" if pod["spec"]["nodeName"] == NODE else "elsewhere"
    messages = " ".join(each.get("message", "") for each in pod["status"].get("conditions", ()))
    return "volume" if re.search("volume node affinity|PersistentVolume's node affinity", messages) else "starting"
