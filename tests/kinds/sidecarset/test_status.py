import json

import pytest

from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import PODS, SIDECARSETS
from kubectl_kruise.model.snapshot import Snapshot
from tests.support.builders import patched
from tests.support.evidence import LONG, report_of, running
from tests.support.manifests import cloneset

INJECTED = {"annotations": {"kruise.io/sidecarset-injected-list": "agent"}}
UNREAD = "10 pods that could not be read may be holding it"


def sidecar_set(matched=10, ready=10, updated=10, **strategy):
    return {
        "apiVersion": "apps.kruise.io/v1alpha1",
        "kind": "SidecarSet",
        "metadata": {"name": "agent", "generation": 1},
        "spec": {
            "selector": {"matchLabels": {"app": "web"}},
            "containers": [{"name": "agent", "image": "agent:1"}],
            "updateStrategy": strategy,
        },
        "status": {"observedGeneration": 1, "matchedPods": matched, "readyPods": ready, "updatedPods": updated},
    }


@pytest.mark.parametrize(
    ("raw", "verdict", "reason"),
    [
        (sidecar_set(), "Healthy", "10 of 10 pods ready, 10 updated"),
        (sidecar_set(0, 0, 0), "Healthy", "it is in no pod"),
        (sidecar_set(ready=0), "Degraded", "0 of 10 pods ready"),
        (sidecar_set(updated=4), "Unknown", "without all of its pods"),
        (sidecar_set(updated=4, partition="50%"), "Unknown", "4 updated"),
        (sidecar_set(updated=5, partition="50%"), "Held", "partition 50% holds the rest"),
        (sidecar_set(updated=4, paused=True), "Held", "paused"),
        (sidecar_set(updated=0, type="NotUpdate"), "Held", "only new pods"),
        (patched(sidecar_set(), metadata={"generation": 2}), "Stuck", "has not acted on its latest spec"),
        (patched(sidecar_set(), status=None), "Stuck", "has not counted its pods"),
        (sidecar_set(updated=4, partition="half"), "Invalid", "spec.updateStrategy.partition"),
        (sidecar_set(matched="many"), "Unknown", "wrong type"),
    ],
)
def test_its_verdict_comes_with_the_reason(raw, verdict, reason):
    item = SidecarSet(raw)
    [report] = examine([item], Snapshot([item]), Context(LONG, kinds=KINDS)).resources
    assert report.verdict.value == verdict
    assert reason in report.summary.reason


@pytest.mark.parametrize(("container", "is_its_own"), [("agent", True), ("agent-2", False), ("app", False)])
def test_a_crash_is_sent_to_whoever_put_the_container_there(container, is_its_own):
    world = running(replicas=2)
    crashing = {"name": container, "ready": False, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    both = {"containers": [{"name": name, "image": "x"} for name in {"agent", "app", container}]}
    for pod in world.pods:
        conditions = [{"type": name, "status": "False"} for name in ("Ready", "ContainersReady")]
        status = {"conditions": conditions, "containerStatuses": [crashing]}
        world.snapshot.put(Pod(patched(pod.raw, metadata=INJECTED, spec=both, status=status)))
    world.snapshot.put(SidecarSet(sidecar_set(2, 2, 2)))

    report = report_of(world, after=LONG)

    [finding] = (each for each in report.workloads[0].findings if each.is_error)
    assert finding.code == ("sidecar-failing" if is_its_own else "new-pods-unhealthy")
    assert ("sidecarset/agent" in finding.remedy) == is_its_own
    assert "rollout undo" not in finding.remedy
    assert report.resources[0].summary.reason.startswith("0 of 2 pods ready, 2 updated")


@pytest.mark.crds("kruise-1.9.0", "kruise-1.9.0-other")
def test_it_is_a_target_of_status_and_dump_and_stands_beside_its_workload(cluster, tmp_path):
    cluster.create(cloneset(replicas=2))
    cluster.kruise("reconcile --until-settled")
    raw = sidecar_set(ready=0) | {"apiVersion": cluster.stored(SIDECARSETS).api_version}
    cluster.create(raw)
    cluster.patch(SIDECARSETS, "agent", {"status": raw["status"]}, subresource="status")
    expected = [("SidecarSet", "agent", "Degraded", "0 of 10 pods ready, 10 updated; " + UNREAD)]

    def resources(words):
        found = json.loads(cluster.kruise(f"status -o json {words}").stdout)["resources"]
        return [(each["kind"], each["name"], each["verdict"], each["summary"]) for each in found]

    for target in ("", "web", "sidecarset/agent"):
        (path := tmp_path / "dump.yaml").write_text(cluster.kruise(f"dump {target}").stdout)
        assert resources(target) == resources(f"{target} -f {path}") == expected, target

    watching = cluster.start_kruise("status sidecarset/agent -w")
    cluster.eventually(lambda: "0 of 10" in watching.stdout)
    cluster.patch(SIDECARSETS, "agent", {"status": {"readyPods": 7}}, subresource="status")
    cluster.eventually(lambda: "7 of 10" in watching.stdout)


@pytest.mark.crds("kruise-1.9.0", "kruise-1.9.0-other")
def test_it_is_paused_and_rolled_back_and_a_change_to_its_workload_is_warned_of(cluster):
    cluster.create(cloneset(replicas=1))
    cluster.kruise("reconcile --until-settled")
    record = {"kruise.io/sidecarset-hash": json.dumps({"agent": {"sidecarList": ["app"]}})}
    for pod in cluster.list(PODS):
        cluster.patch(PODS, pod["metadata"]["name"], {"metadata": patched(INJECTED, annotations=record)})
    item = SidecarSet(cluster.create(sidecar_set() | {"apiVersion": cluster.stored(SIDECARSETS).api_version}))
    metadata = {"labels": {"kruise.io/sidecarset-name": "agent"}, "ownerReferences": [item.owner_reference()]}
    for number in (0, 1):
        data = {"spec": {"containers": [{"name": "agent", "image": f"agent:{number}"}]}}
        revision = {"apiVersion": "apps/v1", "kind": "ControllerRevision", "revision": number + 1, "data": data}
        cluster.create(revision | {"metadata": metadata | {"name": f"agent-{number}"}})

    assert "-  - image: agent:0" in cluster.kruise("history diff sidecarset/agent").stdout
    cluster.kruise("rollout pause sidecarset/agent")
    assert "rollout resume sidecarset/agent" in cluster.kruise("rollout undo sidecarset/agent").stderr
    cluster.kruise("rollout resume sidecarset/agent")

    spec = cluster.get(SIDECARSETS, "agent")["spec"]
    assert (spec["containers"][0]["image"], spec["updateStrategy"].get("paused")) == ("agent:0", None)
    assert "comes from sidecarset/agent" in cluster.kruise("set env cloneset/web A=1").stderr
