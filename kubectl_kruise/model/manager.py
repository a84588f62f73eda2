"""The kruise-manager whose behaviour we match: its release and its feature gates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

Release = tuple[int, int]

OLDEST_RELEASE = (1, 6)
NEWEST_RELEASE = (1, 9)

_ON_BY_DEFAULT = {
    "InPlaceUpdateEnvFromMetadata",
    "KruiseDaemon",
    "PodIndexLabel",
    "PodUnavailableBudgetDeleteGate",
    "PodWebhook",
    "StatefulSetAutoDeletePVC",
}
_OFF_BY_DEFAULT = {
    "CloneSetPartitionRollback",
    "CloneSetShortHash",
    "DefaultHostNetworkHostPortsInPodTemplates",
    "EnableExternalCerts",
    "InPlacePodVerticalScaling",
    "InPlaceWorkloadVerticalScaling",
    "PodUnavailableBudgetUpdateGate",
    "PreparingUpdateAsUpdate",
    "RecreatePodWhenChangeVCTInCloneSetGate",
    "StatefulSetAutoResizePVCGate",
    "StatefulSetStartOrdinal",
    "TemplateNoDefaults",
}
# The gates that change what we do. A manager has others, which are accepted and have no effect here.
GATES = _ON_BY_DEFAULT | _OFF_BY_DEFAULT
_FIRST_RELEASE = {
    "InPlaceWorkloadVerticalScaling": (1, 8),
    "PodIndexLabel": (1, 7),
    "RecreatePodWhenChangeVCTInCloneSetGate": (1, 7),
    "StatefulSetAutoResizePVCGate": (1, 8),
    "StatefulSetStartOrdinal": (1, 7),
}
_NEEDS = {
    "InPlaceUpdateEnvFromMetadata": "KruiseDaemon",
    "PodUnavailableBudgetDeleteGate": "PodWebhook",
    "PodUnavailableBudgetUpdateGate": "PodWebhook",
}


@dataclass(frozen=True, slots=True)
class Manager:
    release: Release = NEWEST_RELEASE
    gates: Mapping[str, bool] = field(default_factory=dict)
    # True when its Deployment was read, so that a gate which it does not name really has its default.
    is_inspected: bool = False
    excludes_preparing_delete: bool = False
    # True when a manager may run that we could not read, or not identify. False when none is installed.
    is_release_guessed: bool = False
    are_gates_guessed: bool = False

    def has(self, gate: str) -> bool:
        if gate not in GATES:
            raise KeyError(gate)
        if self.release < _FIRST_RELEASE.get(gate, OLDEST_RELEASE) or (gate in _NEEDS and not self.has(_NEEDS[gate])):
            return False
        return self.gates.get(gate, self.gates.get(_blanket(gate), gate in _ON_BY_DEFAULT))

    def overridden(self, release: Release | None, gates: Mapping[str, bool]) -> "Manager":
        is_guessed = self.is_release_guessed and not release
        gates = {**self.gates, **gates}
        return replace(self, release=release or self.release, gates=gates, is_release_guessed=is_guessed)

    def unread(self) -> "Manager":
        """The same assumptions, about a manager whose Deployment could not be read."""
        return replace(self, is_release_guessed=True, are_gates_guessed=True)

    def is_sure_of(self, gate: str) -> bool:
        too_old = self.release < _FIRST_RELEASE.get(gate, OLDEST_RELEASE)
        return self.is_inspected or too_old or gate in self.gates or _blanket(gate) in self.gates


def _blanket(gate: str) -> str:
    return "AllBeta" if gate in _ON_BY_DEFAULT else "AllAlpha"


def parse_release(text: str) -> Release:
    """Read `1.8`, `v1.8.3` or `1.9.0-alpha1`. Raises ValueError."""
    match = re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})([.+-][\w.+-]*)?", text, re.ASCII)
    if not match:
        raise ValueError(f"{text!r} is not a release; write it like 1.8 or v1.8.3")
    release = int(match[1]), int(match[2])
    if release < OLDEST_RELEASE:
        raise ValueError(f"{text} is not supported; the oldest supported release is 1.6")
    return release


def parse_gates(texts: Sequence[str]) -> dict[str, bool]:
    """Read `A=true,B=false`, as the manager reads its own flag. Raises ValueError."""
    gates = {}
    for pair in filter(str.strip, ",".join(texts).split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or value.lower() not in ("true", "false", "t", "f", "1", "0"):
            raise ValueError(f"{pair!r} is not a gate setting; write it like CloneSetShortHash=true")
        gates[name] = value.lower() in ("true", "t", "1")
    return gates
