"""The kruise-manager whose behaviour we match: its version and its feature gates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kubectl_kruise.common.manager_flags import OLDEST_VERSION as OLDEST_VERSION
from kubectl_kruise.model.gates import ALL_GATES, HOST_PORTS_GATE, is_gate_on

KruiseVersion = tuple[int, int]

NEWEST_VERSION = (1, 9)
VERSIONS = tuple((1, minor) for minor in range(OLDEST_VERSION[1], NEWEST_VERSION[1] + 1))

# The gates that change what we do. A manager has others, which are accepted and have no effect here.
GATES = {
    "CloneSetPartitionRollback",
    "CloneSetShortHash",
    HOST_PORTS_GATE,
    "EnableExternalCerts",
    "InPlacePodVerticalScaling",
    "InPlaceUpdateEnvFromMetadata",
    "InPlaceWorkloadVerticalScaling",
    "KruiseDaemon",
    "PodIndexLabel",
    "PodUnavailableBudgetDeleteGate",
    "PodUnavailableBudgetUpdateGate",
    "PodWebhook",
    "PreparingUpdateAsUpdate",
    "RecreatePodWhenChangeVCTInCloneSetGate",
    "StatefulSetAutoDeletePVC",
    "StatefulSetAutoResizePVCGate",
    "StatefulSetStartOrdinal",
    "TemplateNoDefaults",
}


class UnknownVersion(NamedTuple):
    # Those that the evidence allows, oldest first.
    possible: tuple[KruiseVersion, ...]
    why: str


@dataclass(frozen=True, slots=True)
class Manager:
    # The one that we follow. It is a guess if `unknown_version` is set.
    version: KruiseVersion = NEWEST_VERSION
    gates: Mapping[str, bool] = field(default_factory=dict)
    # True when its Deployment was read, so that a gate which it does not name really has its default.
    is_inspected: bool = False
    excludes_preparing_delete: bool = False
    unknown_version: UnknownVersion | None = None
    # True when a manager may run whose gates we could not read. False when none is installed.
    are_gates_guessed: bool = False
    # What the user's own flags said, which no other evidence may replace.
    given_version: KruiseVersion | None = field(default=None, compare=False, kw_only=True)
    given_gates: Mapping[str, bool] = field(default_factory=dict, compare=False, kw_only=True)
    # True when every namespace was searched for kruise-daemon's DaemonSet, and none has it.
    is_daemon_absent: bool = False

    @property
    def possible_versions(self) -> tuple[KruiseVersion, ...]:
        return self.unknown_version.possible if self.unknown_version else (self.version,)

    @property
    def may_be_installed(self) -> bool:
        return self.is_inspected or self.are_gates_guessed

    @property
    def version_doubt(self) -> str:
        """What to tell the user. Empty when the version is known."""
        if self.unknown_version is None:
            return ""
        return f"{self.unknown_version.why}; following {format_version(self.version)} (see --kruise-version)"

    @property
    def defaults_host_ports(self) -> bool:
        """Whether its gate has the webhook fill in `hostPort`. Whoever names the gate has a version that knows it."""
        return self.gates.get(HOST_PORTS_GATE, self.has(HOST_PORTS_GATE))

    def as_version(self, version: KruiseVersion) -> "Manager":
        return replace(self, version=version, unknown_version=None)

    def has(self, gate: str) -> bool:
        if gate not in GATES:
            raise KeyError(gate)
        return is_gate_on(gate, self.version, self.gates)

    def overridden(self, version: KruiseVersion | None, gates: Mapping[str, bool]) -> "Manager":
        return replace(
            self.as_version(version) if version else self,
            gates={**self.gates, **gates},
            given_version=version or self.given_version,
            given_gates={**self.given_gates, **gates},
        )

    def following(self, version: KruiseVersion, gates: Mapping[str, bool]) -> "Manager":
        """As a running `reconcile` says that it behaves."""
        known = self.as_version(self.given_version or version)
        return replace(known, gates={**gates, **self.given_gates}, are_gates_guessed=False)

    def one_of(self, possible: Iterable[KruiseVersion], cause: str) -> "Manager":
        """The same manager as one of these versions, of which we follow the newest."""
        ordered = tuple(sorted(possible))
        if len(ordered) == 1:
            return self.as_version(ordered[0])
        why = f"kruise-manager's version is unknown ({' or '.join(map(format_version, ordered))}): {cause}"
        return replace(self, version=ordered[-1], unknown_version=UnknownVersion(ordered, why))

    def unread(self, possible: Sequence[KruiseVersion] = ()) -> "Manager":
        """The same assumptions, about a manager whose Deployment could not be read."""
        return replace(self, are_gates_guessed=True).one_of(possible or VERSIONS, "its Deployment could not be read")

    def has_unread(self, gate: str) -> bool:
        """Whether a manager may be installed that has this gate set otherwise."""
        return self.are_gates_guessed and not self.is_sure_of(gate)

    def is_sure_of(self, gate: str) -> bool:
        if self.unknown_version:
            candidates = [self.as_version(version) for version in self.possible_versions]
            return len({each.has(gate) for each in candidates}) == 1 and all(
                each.is_sure_of(gate) for each in candidates
            )
        is_named = gate in self.gates or ALL_GATES[gate].blanket(self.version) in self.gates
        return self.is_inspected or self.version < ALL_GATES[gate].since or is_named


def oldest_version_with(gates: Iterable[str]) -> KruiseVersion:
    """A manager does not start with a gate that it does not know."""
    return max((ALL_GATES[gate].since for gate in gates if gate in ALL_GATES), default=OLDEST_VERSION)


def format_version(version: KruiseVersion) -> str:
    return f"{version[0]}.{version[1]}"
