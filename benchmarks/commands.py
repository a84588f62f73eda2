"""Whole commands against kubectl: `status` on 5,000 pods, and starting up."""

import os
import subprocess

from benchmarks.figures import Figure
from benchmarks.workbench import NAMESPACE, PLUGIN, cloneset, environment, fresh_sandbox, median_seconds
from kubectl_kruise.model.resources import CLONESETS
from kubectl_kruise.sandbox.programs import find_programs

POD_COUNT = 5000


def status_figures() -> list[Figure]:
    with fresh_sandbox() as sandbox:
        env = environment(sandbox)
        sandbox.client().create(CLONESETS, NAMESPACE, cloneset("web", POD_COUNT))
        settle = [PLUGIN, "reconcile", "--until-settled", "--timeout=30m"]
        subprocess.run(settle, env=env, check=True, stdout=subprocess.DEVNULL)
        commands = [[PLUGIN, "status", "web"], [str(sandbox.bin / "kubectl"), "get", "pods"]]
        ours, kubectl = median_seconds(commands, 7, env)
    return [Figure(f"`status` on {POD_COUNT:,} pods", ours, "s", 0.8, kubectl, "`kubectl get pods`")]


def start_figures() -> list[Figure]:
    peer = [str(find_programs()["kubectl"]), "version", "--client"]
    commands = [[PLUGIN, "--help"], [PLUGIN, "__complete", "st"], peer]
    helping, completing, kubectl = median_seconds(commands, 31, os.environ | {"KUBECONFIG": os.devnull})
    return [
        Figure(work, 1000 * seconds, "ms", 2, 1000 * kubectl, "`kubectl version --client`")
        for work, seconds in (("`--help`", helping), ("Completing a command name", completing))
    ]
