"""One node: a kubelet, containerd and crun, with their own network, host name and /var/lib."""

import json
import os
import resource
import subprocess
from pathlib import Path

from tests.real.harness import packages, registry
from tests.real.harness.shell import call
from tests.support.waiting import eventually

# It is also the address of the `kubernetes` Service, so pods reach the API server with no kube-proxy.
CONTROL_PLANE = "10.96.0.1"
_NETWORK = "10.96.0.0/15"
_SOCKET = "/run/containerd/containerd.sock"
_PRIVATE_FOLDERS = ("/var/lib", "/var/log", "/run/containerd", "/run/netns", "/run/crun")

_CONTAINERD = """
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:1"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = {{ bin_dir = "{plugins}", conf_dir = "{folder}/cni" }}
registry = {{ config_path = "{folder}/registries" }}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{ BinaryName = "{folder}/crun", NoNewKeyring = true }}
"""

_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "containerRuntimeEndpoint": f"unix://{_SOCKET}",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    # These keep it away from the host's cgroups, sysctls and firewall.
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "protectKernelDefaults": True,
    "makeIPTablesUtilChains": False,
    "hairpinMode": "none",
    "oomScoreAdj": 0,
    "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
    "failSwapOn": False,
    "resolvConf": "",
    "clusterDNS": ["10.96.0.10"],
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    # What the host has free must not evict pods or remove images.
    "evictionHard": {"memory.available": "1Mi"},
    "imageGCHighThresholdPercent": 100,
    # A pull that one test holds up must not delay the others.
    "serializeImagePulls": False,
    "registryPullQPS": 0,
    # So that a stopped kubelet and a full emptyDir are noticed sooner.
    "nodeLeaseDurationSeconds": 8,
    "volumeStatsAggPeriod": "2s",
}


class Node:
    """Its processes end with the namespaces around it."""

    def __init__(self, number, state, kubeconfig):
        self.name = f"node-{number}"
        self.address = f"10.97.0.{number}"
        self.folder = state / self.name
        self._pod_network = f"10.244.{number}.0/24"
        self._kubeconfig = kubeconfig
        self._processes = {}

    def start(self):
        self._write_settings()
        self._make_namespaces()
        self._join_the_network()
        self._start("containerd", packages.debian_program("containerd"), "--config", self.folder / "containerd.toml")
        eventually(lambda: self.has_stopped() or Path(f"/proc/{self._holder.pid}/root{_SOCKET}").exists())
        self.start_kubelet()

    def start_kubelet(self):
        if "kubelet" not in self._processes:
            flags = [f"--config={self.folder}/kubelet.json", f"--kubeconfig={self._kubeconfig}"]
            self._start("kubelet", packages.kubernetes_program("kubelet"), *flags, f"--node-ip={self.address}")

    def stop_kubelet(self):
        """Its containers go on running, as on any node whose kubelet has stopped."""
        kubelet = self._processes.pop("kubelet")
        kubelet.kill()
        kubelet.wait()

    def has_stopped(self):
        """The log of a program that has ended by itself, if there is one."""
        return next((self.log(name) for name, each in self._processes.items() if each.poll() is not None), None)

    def log(self, program):
        return self.folder / f"{program}.log"

    def run(self, *command):
        """What the command prints, when run on this node."""
        return call(*self._on_node(command))

    def _on_node(self, command):
        return ["nsenter", f"--target={self._holder.pid}", "--mount", "--net", "--uts", *command]

    def _start(self, name, *command):
        path = f"{packages.DEBIAN}/usr/bin:{os.defpath}:/usr/sbin:/sbin"
        environment = {"PATH": path, "TMPDIR": str(self.folder)}
        with self.log(name).open("ab") as log:
            self._processes[name] = subprocess.Popen(
                self._on_node(command), stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
            )

    def _make_namespaces(self):
        holding = ["unshare", "--mount", "--net", "--uts", "sh", "-c", "echo made; exec sleep infinity"]
        self._holder = subprocess.Popen(holding, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline(), f"cannot make the namespaces of {self.name}"
        self.run(packages.debian_program("busybox"), "hostname", self.name)
        for folder in _PRIVATE_FOLDERS:
            self.run("mount", "--mkdir", "-t", "tmpfs", "tmpfs", folder)
        self.run("mount", "--make-rshared", "/")

    def _join_the_network(self):
        """CNI's bridge plugin connects the node to the control plane, as it would a container to its host."""
        addresses = [{"address": f"{self.address}/{_NETWORK.partition('/')[2]}", "gateway": CONTROL_PLANE}]
        bridge = {"type": "bridge", "isGateway": True, "ipam": {"type": "static", "addresses": addresses}}
        request = {
            "CNI_COMMAND": "ADD",
            "CNI_CONTAINERID": self.name,
            "CNI_NETNS": f"/proc/{self._holder.pid}/ns/net",
            "CNI_IFNAME": "eth0",
            "CNI_PATH": packages.CNI_PLUGINS,
        }
        call(packages.CNI_PLUGINS / "bridge", env=request, input=json.dumps(_cni("nodes") | bridge))
        busybox = packages.debian_program("busybox")
        self.run(busybox, "ip", "link", "set", "lo", "up")
        call(busybox, "ip", "route", "add", self._pod_network, "via", self.address)

    def _write_settings(self):
        addresses = {"type": "host-local", "subnet": self._pod_network, "routes": [{"dst": _NETWORK}]}
        # containerd 1.6 ignores the file if it has no `host` table.
        mirror = f'server = "http://{CONTROL_PLANE}:{registry.PORT}"\n[host]\n'
        files = {
            "kubelet.json": json.dumps(_KUBELET),
            "containerd.toml": _CONTAINERD.format(folder=self.folder, plugins=packages.CNI_PLUGINS),
            "crun": f'#!/bin/sh\nexec "{packages.CRUN}" --cgroup-manager=disabled "$@"\n',
            "cni/pods.conflist": json.dumps(_cni("pods") | {"plugins": [{"type": "ptp", "ipam": addresses}]}),
            **{f"registries/{host}/hosts.toml": mirror for host in registry.HOSTS},
        }
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        (self.folder / "crun").chmod(0o755)


def _cni(name):
    return {"cniVersion": "0.4.0", "name": name}
