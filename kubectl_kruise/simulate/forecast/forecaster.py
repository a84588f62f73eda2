"""How a kind takes part in `plan`, if no planner of ours plays it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from kubectl_kruise.applying.applier import How
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.unknown import ANY_HARM, NO_HARM, RECREATE, Harm, Unknown
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, with_webhook_defaults
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast.change import Change
from kubectl_kruise.simulate.forecast.sidecars import SidecarForecast

Answer = Change | SidecarForecast | Unknown

# What a webhook or the server fills in when a manifest leaves it out.
_DEFAULTS = (
    *(("revisionHistoryLimit", 10), ("type", "Manual"), ("minReplicas", 0)),
    *(("volumeMode", "Filesystem"), ("phase", "Pending")),
)


@dataclass(frozen=True, slots=True)
class Proposal:
    """A manifest in the input, and what may be asked of the cluster or the dump about it."""

    subject: Identity
    manifest: Json
    # None if it is new.
    live: Object | None
    # The objects of a kind in a namespace, or in all. What cannot be read ends in `Forecaster.if_unread`.
    every: Callable[[type[Object], str | None], Sequence[Object]]
    # Whether a live object may own PVCs, by itself or through the workloads that it owns.
    has_pvcs: Callable[[Identity], bool]
    how: How


class Forecaster:
    """As it stands, it forecasts nothing, and fears the kind's harms unless the spec stays as it is."""

    # Whether deleting one can take PVCs along, so that it is looked for among what a Helm release drops.
    may_hold_pvcs: ClassVar[bool] = False
    # What `influence` needs of the workload's namespace. It is read if it may be.
    consults: ClassVar[tuple[type[Object], ...]] = ()

    def __init__(self, harms: frozenset[Harm] = ANY_HARM) -> None:
        self.harms = harms

    def takes(self, manifest: Json) -> bool:
        """Whether `plan` has anything to say of this manifest."""
        return "kruise.io" in manifest["apiVersion"].lower()

    def review(self, proposal: Proposal) -> Iterator[Answer]:
        """The changes that it makes to workloads, which are then played as any other, and what is left open."""
        spec, live = proposal.manifest.get("spec") or {}, proposal.live
        # Kinds that only touch pods gain too many defaults to list, and a field that they lose recreates no pod.
        if live and ((self.harms == RECREATE and _is_within(spec, live.spec)) or _essence(live.spec) == _essence(spec)):
            yield not_modelled(proposal.subject, ", but the live one has this spec already")
        else:
            yield self.if_changed(proposal)

    def if_changed(self, proposal: Proposal) -> Unknown:
        return not_modelled(
            proposal.subject, "", "check the change yourself, and then pass --allow-unknown", self.harms
        )

    def if_unread(self, subject: Identity, manifest: Json, why: str) -> Unknown:
        rest = f", and the live one was not read to see if it changes: {why}"
        return not_modelled(subject, rest, "run plan on the cluster, as a user who may read it", self.harms)

    def influence(self, change: Change, snapshot: Snapshot) -> Change:
        """A change to any workload, with what objects of this kind make of it."""
        return change

    def holder_of(self, workload: Workload) -> tuple[str, Change] | None:
        """The name of the object of this kind that holds the workload's pods back, and what deleting it does."""
        return None


def forecaster_of(kind: Kind) -> Forecaster:
    made: Forecaster = (kind.forecaster or Forecaster)(kind.harms)
    return made


def influenced(change: Change, admitted: Change, snapshot: Snapshot, kinds: Registry) -> Change:
    """`admitted` is the same change after admission. Before that, a template that only lacks its defaults looks new."""
    change = replace(change, keeps_template=_keeps_template(admitted))
    for kind in kinds:
        change = forecaster_of(kind).influence(change, snapshot)
    return change


def _keeps_template(admitted: Change) -> bool:
    if admitted.live is None:
        return False
    readings = admitted.edited, *(each.edited for each in admitted.alternatives)
    try:
        today = canonical_template(admitted.live.template, NEWEST_VERSION)
        return all(canonical_template(each.template, NEWEST_VERSION) == today for each in readings)
    except InvalidField:
        # The change may be the very fix for a live template that cannot be read.
        return False


def not_modelled(subject: Identity, rest: str, remedy: str = "", harms: frozenset[Harm] = NO_HARM) -> Unknown:
    return Unknown(f"plan does not model the kind {subject.kind}{rest}", remedy, harms)


def _is_within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(_is_within(each, whole.get(key)) for key, each in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(_is_within, part, whole))
    return bool(part == whole or not (part or whole))


def _essence(value: Any) -> Any:
    """A spec without what is empty or a default. If the manifest's equals the live one, no merge changes anything."""
    if isinstance(value, list):
        return [_essence(each) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("spec"), dict) and "containers" in value["spec"]:
        try:
            return with_webhook_defaults(value, NEWEST_VERSION)
        except InvalidField:
            return value
    fields = ((key, _essence(each)) for key, each in value.items() if (key, each) not in _DEFAULTS)
    return {key: each for key, each in fields if each not in (None, "", {}, [])}
