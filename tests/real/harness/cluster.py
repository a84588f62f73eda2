"""One test's view of the cluster of real nodes."""

import json
from urllib.request import urlopen

from kubectl_kruise.model.resources import NODES, Resource
from tests.support.cluster import Cluster
from tests.support.watching import is_ready

_SERVICE_ACCOUNTS = Resource("", "v1", "serviceaccounts", "ServiceAccount")


class RealCluster(Cluster):
    def __enter__(self):
        self.sandbox.check_nodes()
        self.registry = self.sandbox.registry
        return super().__enter__()

    def add_namespace(self, name=None, body=None):
        name = super().add_namespace(name, body)
        # Pods are refused until it exists.
        self.eventually(lambda: self.get(_SERVICE_ACCOUNTS, "default", namespace=name))
        return name

    def lose_node(self, name):
        """Stop its kubelet, until `restore_node` or the end of the test. The cluster notices after 20 seconds."""
        self._undo.callback(self.restore_node, name)
        self.sandbox.nodes[name].stop_kubelet()

    def restore_node(self, name):
        self.sandbox.nodes[name].start_kubelet()
        self.eventually(lambda: is_ready(node := self.get(NODES, name)) and not _is_out_of_service(node))

    def exec(self, pod, script):
        """What a shell script prints in the pod's first container."""
        return self.kubectl("exec", pod, "--", "sh", "-c", script).stdout.strip()

    def ask(self, pod, path):
        """What the web server of a made-up image answers, at the address in this pod's status."""
        with urlopen(f"http://{pod['status']['podIP']}:8080{path}", timeout=60) as reply:
            return reply.read().decode().strip()

    def evict(self, pod):
        """Through the API, as `kubectl drain` does."""
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        path = f"/api/v1/namespaces/{self.namespace}/pods/{pod}/eviction"
        self.kubectl(f"create --raw {path} -f -", input=json.dumps(eviction))

    def provoke_eviction(self, pod):
        """Overfill its SCRATCH_VOLUME, so that the kubelet evicts it."""
        self.exec(pod, "head -c 2000000 /dev/zero >/scratch/too-much")

    def _describe(self):
        events = self.kubectl("get events --sort-by=.lastTimestamp", check=False).stdout
        return "\n".join([super()._describe(), self.kubectl("get nodes", check=False).stdout, events[-5000:]])


def _is_out_of_service(node):
    out_of_service = {"node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready"}
    return any(taint["key"] in out_of_service for taint in node["spec"].get("taints", []))
