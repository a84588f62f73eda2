"""Where the ordinals begin. A gate decides, no object records it, and a wrong guess deletes pods."""

from collections.abc import Collection

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.statefulset.slots import Slots
from kubectl_kruise.kinds.statefulset.view import START_GATE, StatefulSet
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft

# `<written> <in effect>`: what the pods showed of spec.ordinals.start before we deleted one of them.
START_ANNOTATION = "kubectl-kruise.io/start-ordinal"


def slots_of(statefulset: StatefulSet, manager: Manager, ordinals: Collection[int]) -> Slots:
    """`ordinals` are those that have a pod."""
    written, is_on = statefulset.start_ordinal, statefulset.gate_setting(START_GATE, manager)
    starts = {written, 0} if is_on is None else {written if is_on else 0}
    readings = [Slots(start, statefulset.replicas, statefulset.reservations) for start in starts]
    slots = readings[0] if len(readings) == 1 else _shown_by_pods(statefulset, readings, ordinals)
    if not slots.is_addressable:
        raise InvalidField("spec.replicas", "with these start and reserved ordinals, needs ordinals beyond 32 bits")
    return slots


def warn_of_ignored_start(draft: Draft, statefulset: StatefulSet, slots: Slots) -> None:
    if slots.start != statefulset.start_ordinal:
        why = "as the pods show" if statefulset.gate_setting(START_GATE, draft.manager) is None else "here"
        draft.warn(f"spec.ordinals.start is ignored: gate {START_GATE} is off {why} (see --feature-gates)")


def note_start(draft: Draft, statefulset: StatefulSet, slots: Slots) -> bool:
    """Record a start that the pods showed, since with one of them gone they may not. False while that is refused."""
    note = _note(statefulset, slots)
    is_known = not statefulset.start_ordinal or statefulset.gate_setting(START_GATE, draft.manager) is not None
    if is_known or statefulset.annotations.get(START_ANNOTATION) == note:
        return True
    patch = {"metadata": {"annotations": {START_ANNOTATION: note}}}
    action = merge_patch(statefulset, patch, f"note that its ordinals start at {slots.start}")
    return draft.add(Step("note start", (action,)), first=True)


def _shown_by_pods(statefulset: StatefulSet, readings: list[Slots], ordinals: Collection[int]) -> Slots:
    harmless = [slots for slots in readings if all(ordinal in slots for ordinal in ordinals)]
    noted = [slots for slots in harmless if statefulset.annotations.get(START_ANNOTATION) == _note(statefulset, slots)]
    if len(noted or harmless) == 1:
        return (noted or harmless)[0]
    raise InvalidField(
        "spec.ordinals.start",
        f"it counts only under gate {START_GATE}, whose value is unknown, and a wrong guess deletes pods",
        remedy=f"pass --feature-gates {START_GATE}=true or =false, as kruise-manager has it",
    )


def _note(statefulset: StatefulSet, slots: Slots) -> str:
    return f"{statefulset.start_ordinal} {slots.start}"
