"""The feature gates that an upgrade turns on or off, and those that would keep the new manager from starting."""

from collections.abc import Iterator
from difflib import get_close_matches

from kubectl_kruise.common.text import some_of
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.model.gates import ALL_GATES, BLANKETS, PROTECTION_GATE, is_gate_on
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.manager import format_version
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.preflight.upgrade.rules import PAGE
from kubectl_kruise.preflight.upgrade.versions import Upgrade

_PROTECTION_LABEL = "policy.kruise.io/delete-protection"


def unknown_gates(upgrade: Upgrade) -> Iterator[Finding]:
    for name in sorted(upgrade.target.gates.keys() - {*BLANKETS}):
        if name not in ALL_GATES:
            why = "".join(f"is it {each}?" for each in get_close_matches(name, ALL_GATES, n=1, cutoff=0.8))
        elif upgrade.target.version < ALL_GATES[name].since:
            why = f"it is known from {format_version(ALL_GATES[name].since)}"
        else:
            continue
        yield Finding(
            "upgrade-gate-unknown",
            Severity.ERROR,
            f"{upgrade.name} has no feature gate {name}, and does not start with it",
            [],
            "Take it out of the chart's featureGates. While no manager runs, its webhooks refuse new pods.",
            [why],
            page=PAGE,
        )


def changed_gates(upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Finding]:
    if upgrade.is_first_install:
        return
    present, target = upgrade.present, upgrade.target
    # Unread gates are taken to stay as they are, so that only the defaults change.
    settings = target.gates if present.are_gates_guessed else present.gates
    for name, gate in ALL_GATES.items():
        is_on = is_gate_on(name, target.version, target.gates)
        if is_gate_on(name, present.version, settings) == is_on:
            continue
        is_new, is_gone = present.version < gate.since, target.version < gate.since
        if is_new or is_gone:
            why = f"it is known from {format_version(gate.since)}"
        elif is_gate_on(name, target.version, settings) == is_on:
            why = "its default, or that of a gate which it follows, is another in that version"
        else:
            why = "the new manager gets other --feature-gates than today's"
        is_protection = name == PROTECTION_GATE and not is_on
        protected = [each for each in snapshot if _PROTECTION_LABEL in each.labels] if is_protection else []
        names = some_of(sorted(str(Identity.of(each)) for each in protected))
        yield Finding(
            "upgrade-gate-changes",
            Severity.INFO if is_new else Severity.WARNING,
            f"feature gate {name} goes from {'off to on' if is_on else 'on to off'}",
            protected,
            "Do without it, or stay on a version that has it."
            if is_gone
            else f"To keep it as it is, put {name}={str(not is_on).lower()} in the chart's featureGates.",
            [
                why,
                f"the label {_PROTECTION_LABEL} then protects nothing from deletion" if is_protection else "",
                f"among the objects that were read, it is on {names}" if protected else "",
            ],
            page=PAGE,
        )
