"""The versions and gates that an unread kruise-manager may have, as far as they could change what is destroyed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.model.manager import KruiseVersion, Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import PVCS_HASH_ANNOTATION
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, with_webhook_defaults
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.simulate.forecast.change import Change


@dataclass(frozen=True, slots=True)
class Guess:
    """How a manager differs from the one that we assume."""

    version: KruiseVersion | None = None
    gates: tuple[tuple[str, bool], ...] = ()

    def applied_to(self, manager: Manager) -> Manager:
        return manager.overridden(self.version or manager.version, dict(self.gates))

    @property
    def conditions(self) -> Iterator[str]:
        if self.version:
            yield f"kruise-manager is version {self.version[0]}.{self.version[1]}"
        yield from (f"gate {gate} is {'on' if is_on else 'off'}" for gate, is_on in self.gates)

    @property
    def remedies(self) -> Iterator[str]:
        flags = ["--kruise-version"] if self.version else []
        flags += [f"--feature-gates {gate}=true or =false" for gate, _ in self.gates]
        if flags:
            yield f"pass {' and '.join(flags)}, as kruise-manager has it"


def guesses(change: Change, snapshot: Snapshot, context: Context) -> list[Guess]:
    """The assumed manager, then each other that could have left the workload as it is today."""
    manager, live, found = context.manager, change.live, [Guess()]
    if live is None or not (manager.unknown_version or manager.are_gates_guessed):
        return found
    # What is wrong with the workload is reported by its forecast.
    with suppress(InvalidField):
        others = [each for each in reversed(manager.possible_versions) if each != manager.version]
        explained = _traces_explained(live, snapshot, replace(context, manager=Guess().applied_to(manager)))
        for version in (None, *others):
            settings = _gate_settings(change, snapshot, Guess(version).applied_to(manager))
            for gates in product(*settings):
                guess = Guess(version, tuple(filter(None, gates)))
                guessed = replace(context, manager=guess.applied_to(manager))
                if guess not in found and _traces_explained(live, snapshot, guessed) >= explained:
                    found.append(guess)
    return found


def _gate_settings(change: Change, snapshot: Snapshot, manager: Manager) -> Iterator[list[tuple[str, bool] | None]]:
    """For each gate in doubt: None for leaving it as assumed, and its other settings."""
    readings = change, *(other for _, other in change.other_changes())
    for gate in dict.fromkeys(gate for each in readings for gate in _deciding_gates(each, snapshot, manager)):
        if manager.are_gates_guessed and not manager.is_sure_of(gate):
            # Of this gate the planner assumes nothing, and goes by the pods.
            values = (False, True) if gate == change.edited.unassumed_gate else (not manager.has(gate),)
            yield [None, *((gate, value) for value in values)]


def _deciding_gates(change: Change, snapshot: Snapshot, manager: Manager) -> Iterator[str]:
    edited = change.edited
    revisions = change.live.revisions(snapshot) if change.live else []
    templates = [edited.template, *filter(None, (each.template for each in revisions))]
    containers = [canonical_template(each, manager.version)["spec"].get("containers") or () for each in templates]
    resources = [[container.get("resources") for container in each] for each in containers]
    if any(each != resources[0] for each in resources):
        yield "InPlaceWorkloadVerticalScaling"
    yield from edited.deciding_gates(change.live, revisions, manager)


def _traces_explained(live: Workload, snapshot: Snapshot, context: Context) -> set[str]:
    """The manager that runs a workload leaves traces. One that would have left others is not that manager."""
    manager, version = context.manager, context.manager.version
    stated = [each for each in live.revisions(snapshot) if live.is_named(each, live.stated_update_revision)]
    try:
        planned = plan(live, snapshot, context)
        is_still = planned.invalid is None and not any(
            isinstance(action.target, Pod) and action.verb in (Verb.CREATE, Verb.DELETE) for action in planned.actions
        )
        defaulted = with_webhook_defaults(live.template, version, host_ports=manager.defaults_host_ports)
        traces = {
            "defaults": defaulted == canonical_template(live.template, version),
            "revision": any(each.holds(live.revision_data(version), version) for each in stated),
            "PVC templates": any(
                each.annotations.get(PVCS_HASH_ANNOTATION)
                == live.revision_annotations(manager).get(PVCS_HASH_ANNOTATION)
                for each in stated
            ),
            "pods": is_still and live.is_observed,
        }
    except InvalidField:
        return set()
    return {trace for trace, is_explained in traces.items() if is_explained}
