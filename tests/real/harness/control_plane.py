"""The sandbox, with a scheduler, all of Kubernetes' controllers, and real nodes in place of the simulated ones."""

import os

import trustme

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.crds import install_crds
from kubectl_kruise.model.resources import NODES
from kubectl_kruise.sandbox import commands, processes
from kubectl_kruise.sandbox.control_plane import Sandbox
from kubectl_kruise.sandbox.credentials import LOOPBACK
from tests.real.harness import isolation, packages
from tests.real.harness.node import CONTROL_PLANE, Node
from tests.real.harness.registry import Registry
from tests.real.harness.volumes import Provisioner

# The network is ours alone, so every port is free.
_API_PORT, _ETCD_PORT, _PEER_PORT = 443, 2379, 2380
_PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")


class RealSandbox(Sandbox):
    """It has `nodes` by name, a `registry` and `volumes`. It is never stopped: it ends with its namespaces."""

    def __init__(self):
        if not isolation.is_inside():
            raise UserError("real nodes run only in namespaces of their own: use `make test-real`")
        super().__init__(isolation.STATE / "cluster")
        self.nodes = {node.name: node for node in (Node(n, self.state, self.state / "for-nodes") for n in (1, 2, 3))}

    @property
    def is_running(self):
        return processes.running(self.state).keys() >= set(_PROGRAMS)

    def check_nodes(self):
        for node in self.nodes.values():
            log = node.has_stopped()
            if log and log.stem == "kubelet" and "doPodResizeAction" in log.read_text(errors="replace")[-5000:]:
                # With no cgroups, it can take the end of a pod that has requests for a resize, and panic.
                node.stop_kubelet()
                node.start_kubelet()
            elif log:
                raise UserError(f"{node.name}'s {log.stem} stopped:\n{log.read_text(errors='replace')[-3000:]}")

    def _launch(self, programs):
        state = self.state
        self._prepare_folder(_API_PORT, programs["kubectl"])
        self._certify_for_nodes()
        self._keeper = keeper = processes.Keeper(state, {"PATH": os.defpath})
        keeper.start("etcd", [str(programs["etcd"]), *commands.etcd(state, _ETCD_PORT, _PEER_PORT)])
        self._api_server_command = [str(programs["kube-apiserver"]), *self._api_server_flags()]
        self.restart_api_server()
        client = self.client()
        list(install_crds(client, KINDS))
        keeper.start("kube-controller-manager", [str(programs["kube-controller-manager"]), *self._manager_flags()])
        alone = [f"--kubeconfig={state}/kubeconfig", "--secure-port=0", "--leader-elect=false"]
        keeper.start("kube-scheduler", [str(packages.kubernetes_program("kube-scheduler")), *alone])
        self.registry = Registry()
        self.volumes = Provisioner(client, state / "volumes")
        self.write_kubeconfig(state / "for-nodes", server=f"https://{CONTROL_PLANE}")
        for node in self.nodes.values():
            node.start()
        self._wait_until(lambda: self._nodes_take_pods(client), *_PROGRAMS)

    def _certify_for_nodes(self):
        state = self.state
        authority = trustme.CA.from_pem((state / "ca.crt").read_bytes(), (state / "ca.key").read_bytes())
        leaf = authority.issue_cert(LOOPBACK, "localhost", CONTROL_PLANE)
        leaf.cert_chain_pems[0].write_to_path(state / "apiserver.crt")
        leaf.private_key_pem.write_to_path(state / "apiserver.key")

    def _api_server_flags(self):
        replaced = ("--bind-address=", "--disable-admission-plugins=")
        kept = [
            flag for flag in commands.api_server(self.state, _API_PORT, _ETCD_PORT) if not flag.startswith(replaced)
        ]
        return [*kept, "--bind-address=0.0.0.0", "--kubelet-preferred-address-types=InternalIP"]

    def _manager_flags(self):
        return [
            *commands.controller_manager(self.state, ["*"]),
            f"--root-ca-file={self.state}/ca.crt",
            f"--service-account-private-key-file={self.state}/service-accounts.key",
            f"--flex-volume-plugin-dir={self.state}/volume-plugins",
            "--node-monitor-period=1s",
            "--node-monitor-grace-period=20s",
        ]

    def _nodes_take_pods(self, client):
        self.check_nodes()
        # A node is tainted from its registration until it is ready.
        return sum(not node["spec"].get("taints") for node in client.list(NODES, None).items) == len(self.nodes)
