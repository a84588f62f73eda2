"""Whole commands against kubectl: `status` on 5,000 pods, and starting up."""

import os
import time

from benchmarks import estate
from benchmarks.figures import Figure
from benchmarks.workbench import NAMESPACE, PLUGIN, cloneset, environment, fresh_sandbox, median_seconds
from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import CLONESETS, PODS, Json
from kubectl_kruise.sandbox.programs import find_programs

POD_COUNT = 5000


def status_figures() -> list[Figure]:
    return [_status_figure("Ready", {}), _status_figure("Pending", {"nodeSelector": {"pool": "none"}})]


def _status_figure(state: str, pod_spec: Json) -> Figure:
    with fresh_sandbox() as sandbox:
        env, kubectl = environment(sandbox), str(sandbox.bin / "kubectl")
        estate.install_kruise(sandbox.client())
        manifest = patched(cloneset("web", POD_COUNT), {"spec": {"template": {"spec": pod_spec}}})
        sandbox.client().create(CLONESETS, NAMESPACE, manifest)
        estate.reconcile(env, "--once")
        # The simulated nodes must have seen every pod, or they would work while the clock runs.
        while not all(Pod(each).status.get("conditions") for each in sandbox.client().list(PODS, NAMESPACE).items):
            time.sleep(1)
        estate.reconcile(env, "--once")
        estate.set_controllers_live(sandbox.client(), True)
        ours, peer = median_seconds([[PLUGIN, "status", "web"], [kubectl, "get", "pods"]], 7, env)
    return Figure(f"`status` on {POD_COUNT:,} pods, all {state}", ours, "s", 0.65, peer, "`kubectl get pods`")


def start_figures() -> list[Figure]:
    peer = [str(find_programs()["kubectl"]), "version", "--client"]
    commands = [[PLUGIN, "--help"], [PLUGIN, "__complete", "st"], peer]
    helping, completing, kubectl = median_seconds(commands, 31, os.environ | {"KUBECONFIG": os.devnull})
    return [
        Figure(work, 1000 * seconds, "ms", 2, 1000 * kubectl, "`kubectl version --client`")
        for work, seconds in (("`--help`", helping), ("Completing a command name", completing))
    ]
