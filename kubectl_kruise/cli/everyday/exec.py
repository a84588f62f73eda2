"""`exec`. The pod and the container are chosen here, and kubectl does the rest."""

import json
import time

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import shared
from kubectl_kruise.cli.everyday.runner import Run, is_workload
from kubectl_kruise.cli.everyday.targets import Targets, resolve
from kubectl_kruise.cli.options import DURATION
from kubectl_kruise.cli.output import note
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits.pods import best_pod, container_to_enter
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import PODS, Json, qualified_name

_BETWEEN_LOOKS = 1


@click.command(
    "exec",
    cls=Everyday,
    examples="""
        kubectl kruise exec cloneset/web -- cat /etc/hostname
        kubectl kruise exec web-7xk2p -S proxy -it -- sh
    """,
)
@click.argument("operands", nargs=-1, metavar="POD | TYPE/NAME -- COMMAND...")
@click.option("-c", "--container", default="", help="Default: the pod's default container, or its first.")
@click.option("-S", "--sidecar", default="", help="A hot-upgrade sidecar: enter whichever of its two is working.")
@shared("-i", "--stdin", is_flag=True, help="Pass standard input on.")
@shared("-t", "--tty", is_flag=True, help="Standard input is a terminal.")
@shared("-q", "--quiet", is_flag=True, help="Print only what the command prints.")
@shared("-f", "--filename", metavar="FILE", help="Name the object by a file.")
@click.option("--pod-running-timeout", "timeout", type=DURATION, default="1m", help="How long to wait for a pod.")
def command(line: CommandLine, operands: tuple[str, ...], container: str, sidecar: str, timeout: float) -> None:
    """Run a command in a pod, or in one pod of a workload."""
    count = 0 if line.value("--filename") else 1
    words, program = [word if "/" in word else f"pod/{word}" for word in operands[:count]], operands[count:]
    if not program or (line.rest and len(line.operands) != count):
        raise UserError("name one pod or workload, and then a command", remedy="write TARGET -- COMMAND")
    with Run(line) as run:
        targets = resolve(line, words)
        if len(targets.own) + len(targets.other_manifests) > 1:
            raise UserError("cannot exec into multiple objects at a time")
        if not (targets.own or sidecar or targets.other_manifests):
            return run.leave_to_kubectl(targets, ["--", *program], without=["--sidecar"])
        holders = run.each(targets, is_workload, "exec") if targets.own else [_read_by_kubectl(line, targets)]
        for holder in holders:
            pod = Pod(holder) if holder["kind"] == PODS.kind else _pod_of(run, holder, bool(targets.own), timeout)
            name, is_working = container_to_enter(pod, container, sidecar)
            if is_working and not line.is_on("--quiet"):
                note(f"Enter working container {name} of SidecarSet.")
            place = [pod.name, f"--namespace={pod.namespace}", *([f"--container={name}"] if name else [])]
            without = ("--sidecar", "--container", "--pod-running-timeout")
            kubectl.become(line.for_kubectl([*place, "--", *program], without))
        return None


def _read_by_kubectl(line: CommandLine, targets: Targets) -> Json:
    args = ["get", *line.session.kubectl_flags(), "--output=json", *(targets.other_words or ["--filename=-"])]
    return dict(json.loads(kubectl.output_of(args, "".join(map(json.dumps, targets.other_manifests)).encode())))


def _pod_of(run: Run, workload: Json, owns_pods: bool, timeout: float) -> Pod:
    from kubectl_kruise.source.members import controlled_by, selected_by

    if not workload.get("spec", {}).get("template"):
        raise UserError(f"{qualified_name(workload)} has no pods of its own", remedy="name a pod or a workload")
    deadline = time.monotonic() + timeout
    # A Deployment's pods belong to its ReplicaSets.
    look = controlled_by if owns_pods else selected_by
    while not (pod := best_pod(look(run.reader, workload, Pod))):
        if time.monotonic() >= deadline:
            raise UserError(f"{qualified_name(workload)} has no running pod", remedy="see 'kubectl kruise status'")
        time.sleep(_BETWEEN_LOOKS)
    return pod
