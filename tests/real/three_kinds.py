"""A CloneSet, an Advanced StatefulSet and an Advanced DaemonSet, which go through one story side by side."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, ADVANCED_STATEFULSETS, CLONESETS
from tests.real.harness.images import READINESS_PROBE
from tests.support.daemonsets import daemonset
from tests.support.manifests import SCRATCH_MOUNT, SCRATCH_VOLUME, cloneset
from tests.support.pod_history import PodHistory
from tests.support.statefulsets import statefulset
from tests.support.watching import Running, is_ready

TARGETS = ("cloneset/web", "asts/db", "ads/agent")
REPLICAS = 2
_NODES = ["node-1", "node-2"]


class ThreeKinds:
    """Each has a pod on node-1 and one on node-2, with a volume at /data. One `reconcile` runs them all.

    `ordered` makes the StatefulSet OrderedReady. `container` and `pod` hold further fields of the templates.
    Images are given by their tag.
    """

    def __init__(self, cluster, *, in_place=True, ordered=False, container=None, pod=None, reconcile=True):
        self.cluster = cluster
        # Nodes keep what they have pulled, so each test has its own repository.
        self.repository = f"shop-{cluster.namespace}"
        # Every container sees this folder at /shared.
        self.shared = cluster.directory / "shared"
        self.shared.mkdir()
        self.web, self.db, self.agent = self.workloads = [
            Running(cluster, self._completed(manifest, container or {}, pod or {}), resource)
            for resource, manifest in _manifests(in_place, ordered, cluster.namespace)
        ]
        self.history = PodHistory(cluster)
        self.loop = cluster.start_kruise("reconcile") if reconcile else None
        self.wait_until_serving("1")

    def image(self, tag):
        return f"{self.repository}:{tag}"

    def pinned(self, tag):
        """A tag with its digest, which can stand wherever a tag does."""
        return f"{tag}@{self.cluster.registry.digest(self.image(tag))}"

    def set_image(self, tag):
        self.cluster.kruise("set", "image", *TARGETS, f"app={self.image(tag)}")

    def stop_loop(self):
        self.loop.send_signal(signal.SIGTERM)
        self.loop.wait()

    def undo(self):
        self.cluster.kruise("rollout", "undo", *TARGETS)

    def pods(self, tag=None):
        """By name: all of them, or those whose spec has this tag."""
        found = {pod["metadata"]["name"]: pod for workload in self.workloads for pod in workload.pods()}
        return {name: pod for name, pod in found.items() if tag is None or image_of(pod) == self.image(tag)}

    def first_updated(self, tag):
        """The one pod of each kind that a rollout takes first, once all three have the tag."""
        return self.cluster.eventually(lambda: len(pods := self.pods(tag)) == len(TARGETS) and pods)

    def wait_until_serving(self, tag):
        """Until each workload's own status says that the rollout is over, and every pod is ready with the tag."""

        def is_serving():
            for workload in self.workloads:
                assert workload.ready_images() == {self.image(tag): REPLICAS}
                assert workload.is_observed()
                status = workload.read()["status"]
                assert status.get("availableReplicas", status.get("numberAvailable")) == REPLICAS
                assert status.get("updatedReplicas", status.get("updatedNumberScheduled")) == REPLICAS
                assert workload is self.agent or status["currentRevision"] == status["updateRevision"]
            return True

        self.cluster.eventually(is_serving, timeout=240)

    def status(self, *flags):
        """What `status -o json` says of each workload, by name."""
        report = json.loads(self.cluster.kruise("status", "-o", "json", *flags).stdout)
        return {workload["name"]: workload for workload in report["workloads"]}

    def delete_as_advised(self, workload, code):
        """Run the deletion that `status` prints for this finding."""
        [finding] = [each for each in self.status("--stuck-after=0s")[workload]["findings"] if each["code"] == code]
        [command] = [each["command"] for each in finding["commands"] if each["command"].startswith("kubectl delete ")]
        self.cluster.kubectl(command.removeprefix("kubectl "))

    def verdicts(self, *flags):
        return {workload["verdict"] for workload in self.status(*flags).values()}

    def explanations(self):
        """What `status` would print of each workload, were its wait to last."""
        with ThreadPoolExecutor() as pool:
            results = pool.map(lambda target: self.cluster.kruise("status", target, "--stuck-after=0s"), TARGETS)
        screens = [result.stdout for result in results]
        print(*screens, sep="\n")
        return screens

    def identities(self):
        return {name: (pod["metadata"]["uid"], pod["status"]["podIP"]) for name, pod in self.pods().items()}

    def container_ids(self):
        return {pod["status"]["containerStatuses"][0]["containerID"] for pod in self.pods().values()}

    def running_images(self):
        """As the containers themselves say."""
        return {self.cluster.ask(pod, "/image") for pod in self.pods().values()}

    def signatures(self):
        """What tells the data on each volume from any other, by workload and node."""
        return {
            (pod["metadata"]["labels"]["app"], pod["spec"]["nodeName"]): self.cluster.ask(pod, "/signature")
            for pod in self.pods().values()
        }

    def on_node(self, node):
        return {name: pod for name, pod in self.pods().items() if pod["spec"]["nodeName"] == node}

    def fewest_ready(self):
        """The fewest ready pods that any of the three has had, since all were first ready."""
        counts = [self.history.ready_counts(workload.name) for workload in self.workloads]
        return min(min(each[each.index(REPLICAS) :]) for each in counts)

    def ready(self):
        return {name for name, pod in self.pods().items() if is_ready(pod)}

    def _completed(self, manifest, container, pod):
        spec = manifest["spec"]["template"]["spec"]
        spec["containers"][0] |= {
            "image": self.image("1"),
            "readinessProbe": READINESS_PROBE,
            "volumeMounts": [
                {"name": "data", "mountPath": "/data"},
                {"name": "shared", "mountPath": "/shared"},
                SCRATCH_MOUNT,
            ],
            **container,
        }
        shared = {"name": "shared", "hostPath": {"path": str(self.shared)}}
        spec["volumes"] = [*spec.get("volumes", []), shared, SCRATCH_VOLUME]
        hostname = "kubernetes.io/hostname"
        on_our_nodes = {"matchExpressions": [{"key": hostname, "operator": "In", "values": _NODES}]}
        spec["affinity"] = {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_our_nodes]}},
            "podAntiAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": [
                    {"labelSelector": manifest["spec"]["selector"], "topologyKey": hostname}
                ]
            },
        }
        spec |= pod
        return manifest


def image_of(pod):
    return pod["spec"]["containers"][0]["image"]


def _manifests(in_place, ordered, namespace):
    policy = "InPlaceIfPossible" if in_place else "ReCreate"
    yield CLONESETS, cloneset(replicas=REPLICAS, pvcs=True, updateStrategy={"type": policy, "maxUnavailable": 1})
    rolling = {"podUpdatePolicy": policy}
    yield ADVANCED_STATEFULSETS, statefulset(replicas=REPLICAS, pvcs=True, parallel=not ordered, rolling=rolling)
    on_node = {"name": "data", "hostPath": {"path": f"/var/lib/{namespace}", "type": "DirectoryOrCreate"}}
    rolling = {"rollingUpdateType": "InPlaceIfPossible" if in_place else "Standard"}
    yield ADVANCED_DAEMONSETS, daemonset(rolling=rolling, pod={"volumes": [on_node]})
