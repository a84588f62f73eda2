"""What a deletion would destroy, and the command that keeps the data."""

from collections.abc import Iterable, Sequence

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Verb


def volume_of(pvc: PVC, snapshot: Snapshot) -> Volume | None:
    return snapshot.get(Volume, "", pvc.volume_name)


def describe_pvc(pvc: PVC, snapshot: Snapshot) -> str:
    volume = volume_of(pvc, snapshot)
    policy = f"reclaim policy {volume.reclaim_policy if volume else 'unknown'}"
    return f"{pvc.requested_size or 'unknown'}, {policy if pvc.volume_name else 'no volume bound'}"


def retain_volumes(pvcs: Iterable[PVC], snapshot: Snapshot) -> list[Command]:
    """The command that makes these PVCs' data outlive them, if any of it would not."""
    names = (pvc.volume_name for pvc in pvcs if pvc.volume_name)
    volumes = (snapshot.get(Volume, "", name) or Volume({"metadata": {"name": name}}) for name in names)
    exposed = [each for each in volumes if each.spec.get("persistentVolumeReclaimPolicy") != "Retain"]
    if not exposed:
        return []
    named = len(commands.named_by(exposed))
    which = "the volumes" if named == len(exposed) else f"the first {named} of {len(exposed)} volumes"
    line = commands.patch(exposed, {"spec": {"persistentVolumeReclaimPolicy": "Retain"}})
    return [Command(f"Keep {which} even if the PVCs are deleted", line)]


def updating(purpose: str, line: str, pods: str, facts: Facts) -> Command:
    """A command that lets these pods be updated. The spec is asked too, since the PVCs may not have been read."""
    if facts.has_pvcs_at_stake or (isinstance(facts.workload, Workload) and facts.workload.risks_pvcs):
        return Command(purpose, line, f"{pods} that are not updated in place, with their PVCs")
    return Command(purpose, line, restarts=pods)


def loss_with(facts: Facts, pods: Sequence[Pod]) -> str:
    """What is destroyed when these pods go: the pods, and the PVCs that are only kept for them."""
    pods = commands.named_by(pods)
    uids = {pod.uid for pod in pods}
    going = {action.target for action in facts.plan.actions if action.verb is Verb.DELETE}
    if isinstance(facts.workload, Workload) and facts.workload.loses_pvcs_with_pod:
        going.update(facts.pvcs_of(pods))
    going.update(action.target for action in facts.plan.actions if action.new_owner in uids)
    owned = {pvc for pod in pods for pvc in facts.snapshot.owned_by(PVC, pod)}
    mounted = (facts.snapshot.get(PVC, pod.namespace, name) for pod in pods for name in pod.pvc_names)
    doomed = owned | {
        each for each in mounted if each and (each.is_deleting or each in going or each.retired_with in uids)
    }
    what = name_all("pod", pods)
    if doomed:
        return f"{what} and the data in {name_all('PVC', sorted(doomed, key=lambda pvc: pvc.name))}"
    if any(pod.pvc_names for pod in pods):
        return f"{what}, but no PVC" if facts.cluster.knows(PVC) else f"{what}, and perhaps PVCs (unreadable)"
    return what
