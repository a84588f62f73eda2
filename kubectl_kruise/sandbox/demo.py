"""A guided tour. Every step is a real command, run through the real kubectl against a sandbox."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.sandbox.control_plane import Sandbox

_COMMAND_SECONDS = 180
_SETTLE = "kubectl kruise reconcile web --until-settled"


class Tour:
    def __init__(self, sandbox: Sandbox, directory: Path, say: Callable[[str], None]) -> None:
        self._sandbox = sandbox
        self._directory = directory
        self._say = say
        self._environment = os.environ | {
            "KUBECONFIG": str(sandbox.kubeconfig),
            "KUBECACHEDIR": str(directory / "cache"),
            "PATH": f"{sandbox.bin}{os.pathsep}{os.environ.get('PATH', '')}",
        }

    def give(self) -> None:
        self._bring_up()
        self._roll_out()
        self._free(self._hang_a_pod())
        self._trim_history()

    def _bring_up(self) -> None:
        self._chapter("A CloneSet with a volume per pod. No controller runs in the cluster: this machine plays it.")
        manifest = files("kubectl_kruise.sandbox").joinpath("demo_cloneset.yaml").read_text()
        (self._directory / "web.yaml").write_text(manifest)
        self._run("kubectl apply -f web.yaml")
        self._run("kubectl kruise reconcile --once")
        self._run(_SETTLE)
        self._run("kubectl kruise status web")

    def _roll_out(self) -> None:
        self._chapter("A rollout. Only the image changes, so each pod is updated in place and keeps its volume.")
        self._set_image("shop:2")
        self._run("kubectl kruise reconcile web --dry-run")
        self._run(_SETTLE)

    def _hang_a_pod(self) -> str:
        self._chapter("A pod is deleted, but a finalizer holds it. Its replacement needs its name and its volume.")
        client = self._sandbox.client()
        pod: str = client.list(PODS, "default").items[0]["metadata"]["name"]
        client.close()
        self._patch(f"pod {pod}", '{"metadata":{"finalizers":["example.com/backup"]}}')
        self._run(f"kubectl delete pod {pod} --grace-period=1 --wait=false")
        self._run("kubectl kruise reconcile web --once")
        self._say("\n# A pod is called stuck after five minutes. Here two seconds will do.")
        time.sleep(3)
        self._run("kubectl kruise status web --stuck-after 2s --check", expected_status=2)
        return pod

    def _free(self, pod: str) -> None:
        self._chapter("Giving up that volume frees the replica at once. The volume goes only after its pod has.")
        self._patch("cloneset web", '{"spec":{"scaleStrategy":{"disablePVCReuse":true}}}')
        self._run(_SETTLE)
        self._run("kubectl get pods,pvc")
        self._patch(f"pod {pod}", '{"metadata":{"finalizers":null}}')
        self._run(f"kubectl wait --for=delete pvc/data-{pod} --timeout=90s")
        self._run("kubectl kruise status web")

    def _trim_history(self) -> None:
        self._chapter("After one more rollout there are revisions that nothing uses.")
        self._set_image("shop:3")
        self._run(_SETTLE)
        self._run("kubectl kruise history web")
        self._run("kubectl kruise history truncate web --keep 0")

    def _set_image(self, image: str) -> None:
        patch = f'[{{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"{image}"}}]'
        self._run(f"kubectl patch cloneset web --type=json -p '{patch}'")

    def _patch(self, target: str, patch: str) -> None:
        self._run(f"kubectl patch {target} --type=merge -p '{patch}'")

    def _chapter(self, title: str) -> None:
        self._say(f"\n# {title}")

    def _run(self, line: str, *, expected_status: int = 0) -> None:
        self._say(f"\n$ {line}")
        try:
            result = subprocess.run(
                shlex.split(line),
                cwd=self._directory,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                timeout=_COMMAND_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise UserError(f"the demo gave up on '{line}'", remedy="try again on a quieter machine") from error
        if result.returncode != expected_status:
            raise UserError(
                f"the demo stopped: '{line}' exited with {result.returncode}", remedy="see its output above"
            )
