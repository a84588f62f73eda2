"""Phrases that several findings share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from kubectl_kruise.insight import commands
from kubectl_kruise.insight.case import Case
from kubectl_kruise.insight.finding import Command
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot, View
from kubectl_kruise.model.text import name_all
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.planner.actions import Action, Verb

Key = TypeVar("Key")

_MOST_LINES = 5
_LONGEST_QUOTE = 300


def verb(items: Sequence[object], singular: str, plural: str) -> str:
    return singular if len(items) == 1 else plural


def grouped(items: Iterable[View], key: Callable[[View], Key]) -> dict[Key, list[View]]:
    groups: dict[Key, list[View]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def few(lines: Sequence[str]) -> list[str]:
    return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else [*lines]


def by_reason(
    noun: str, items: Sequence[View], reason: Callable[[View], str], *, always_named: bool = False
) -> list[str]:
    """One line for each distinct reason, the commonest first."""
    groups = sorted(grouped(items, reason).items(), key=lambda entry: -len(entry[1]))
    is_bare = len(groups) == 1 and not always_named
    return few([text if is_bare else f"{name_all(noun, group)}: {text}" for text, group in groups if text])


def quoted(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def last_warning(pods: Sequence[Pod], snapshot: Snapshot) -> str:
    events = ((pod, event) for pod in pods for event in events_about(pod, snapshot) if event.is_warning)
    return next((f"last warning on {pod.name}: {event.reason}: {quoted(event.message)}" for pod, event in events), "")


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
