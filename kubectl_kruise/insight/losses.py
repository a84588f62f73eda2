"""What a deletion would destroy, and the command that keeps the data."""

from collections.abc import Iterable, Sequence

from kubectl_kruise.insight import commands
from kubectl_kruise.insight.case import Case
from kubectl_kruise.insight.finding import Command
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.text import name_all
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.planner.actions import Action, Verb


def volume_of(claim: Claim, snapshot: Snapshot) -> Volume | None:
    return snapshot.get(Volume, "", claim.volume_name)


def describe_claim(claim: Claim, snapshot: Snapshot) -> str:
    volume = volume_of(claim, snapshot)
    policy = f"reclaim policy {volume.reclaim_policy if volume else 'unknown'}"
    return f"{claim.requested_size or 'unknown'}, {policy if claim.volume_name else 'no volume bound'}"


def retain_volumes(claims: Iterable[Claim], snapshot: Snapshot) -> list[Command]:
    """The command that makes these claims' data outlive them, if any of it would not."""
    names = (claim.volume_name for claim in claims if claim.volume_name)
    volumes = (snapshot.get(Volume, "", name) or Volume({"metadata": {"name": name}}) for name in names)
    exposed = [each for each in volumes if each.spec.get("persistentVolumeReclaimPolicy") != "Retain"]
    if not exposed:
        return []
    named = len(commands.named_by(exposed))
    which = "the volumes" if named == len(exposed) else f"the first {named} of {len(exposed)} volumes"
    line = commands.patch(exposed, {"spec": {"persistentVolumeReclaimPolicy": "Retain"}})
    return [Command(f"Keep {which} even if the claims are deleted", line)]


def loss_with(case: Case, pods: Sequence[Pod]) -> str:
    """What is destroyed when these pods go: the pods, and the claims that are only kept for them."""
    pods = commands.named_by(pods)
    uids = {pod.uid for pod in pods}
    going = {action.target for action in case.plan.actions if action.verb is Verb.DELETE}
    going.update(case.claims_of(pods) if case.workload.loses_claims_with_pod else ())
    going.update(action.target for action in case.plan.actions if uids & _new_owners(action))
    owned = {claim for pod in pods for claim in case.snapshot.owned_by(Claim, pod)}
    mounted = (case.snapshot.get(Claim, pod.namespace, name) for pod in pods for name in pod.claim_names)
    doomed = owned | {
        each for each in mounted if each and (each.is_deleting or each in going or each.retired_with in uids)
    }
    what = name_all("pod", pods)
    if doomed:
        return f"{what} and the data in {name_all('claim', sorted(doomed, key=lambda claim: claim.name))}"
    if any(pod.claim_names for pod in pods):
        return f"{what}, but no claim" if case.scene.knows(Claim) else f"{what}, and perhaps claims (unreadable)"
    return what


def _new_owners(action: Action) -> set[str]:
    return {ref.get("uid") for ref in (action.patch or {}).get("metadata", {}).get("ownerReferences") or ()}
