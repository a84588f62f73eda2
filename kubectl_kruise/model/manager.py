"""The kruise-manager whose behaviour we match: its release and its feature gates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kubectl_kruise.common.manager_flags import OLDEST_RELEASE as OLDEST_RELEASE

Release = tuple[int, int]

NEWEST_RELEASE = (1, 9)
RELEASES = tuple((1, minor) for minor in range(OLDEST_RELEASE[1], NEWEST_RELEASE[1] + 1))
_HOST_PORTS_GATE = "DefaultHostNetworkHostPortsInPodTemplates"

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
    _HOST_PORTS_GATE,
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
    _HOST_PORTS_GATE: (1, 10),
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


class UnknownRelease(NamedTuple):
    # Those that the evidence allows, oldest first.
    possible: tuple[Release, ...]
    why: str


@dataclass(frozen=True, slots=True)
class Manager:
    # The one that we follow. It is a guess if `unknown_release` is set.
    release: Release = NEWEST_RELEASE
    gates: Mapping[str, bool] = field(default_factory=dict)
    # True when its Deployment was read, so that a gate which it does not name really has its default.
    is_inspected: bool = False
    excludes_preparing_delete: bool = False
    unknown_release: UnknownRelease | None = None
    # True when a manager may run whose gates we could not read. False when none is installed.
    are_gates_guessed: bool = False
    # What the user's own flags said, which no other evidence may replace.
    given_release: Release | None = field(default=None, compare=False, kw_only=True)
    given_gates: Mapping[str, bool] = field(default_factory=dict, compare=False, kw_only=True)
    # True when every namespace was searched for kruise-daemon's DaemonSet, and none has it.
    is_daemon_absent: bool = False

    @property
    def possible_releases(self) -> tuple[Release, ...]:
        return self.unknown_release.possible if self.unknown_release else (self.release,)

    @property
    def release_doubt(self) -> str:
        """What to tell the user. Empty when the release is known."""
        if self.unknown_release is None:
            return ""
        return f"{self.unknown_release.why}; following {format_release(self.release)} (see --kruise-version)"

    @property
    def defaults_host_ports(self) -> bool:
        """Whether its gate has the webhook fill in `hostPort`. Whoever names the gate has a release that knows it."""
        return self.gates.get(_HOST_PORTS_GATE, self.has(_HOST_PORTS_GATE))

    def as_release(self, release: Release) -> "Manager":
        return replace(self, release=release, unknown_release=None)

    def has(self, gate: str) -> bool:
        if gate not in GATES:
            raise KeyError(gate)
        if self.release < _FIRST_RELEASE.get(gate, OLDEST_RELEASE) or (gate in _NEEDS and not self.has(_NEEDS[gate])):
            return False
        return self.gates.get(gate, self.gates.get(_blanket(gate), gate in _ON_BY_DEFAULT))

    def overridden(self, release: Release | None, gates: Mapping[str, bool]) -> "Manager":
        return replace(
            self.as_release(release) if release else self,
            gates={**self.gates, **gates},
            given_release=release or self.given_release,
            given_gates={**self.given_gates, **gates},
        )

    def following(self, release: Release, gates: Mapping[str, bool]) -> "Manager":
        """As a running `reconcile` says that it behaves."""
        known = self.as_release(self.given_release or release)
        return replace(known, gates={**gates, **self.given_gates}, are_gates_guessed=False)

    def one_of(self, possible: Iterable[Release], cause: str) -> "Manager":
        """The same manager as one of these releases, of which we follow the newest."""
        ordered = tuple(sorted(possible))
        if len(ordered) == 1:
            return self.as_release(ordered[0])
        why = f"kruise-manager's release is unknown ({' or '.join(map(format_release, ordered))}): {cause}"
        return replace(self, release=ordered[-1], unknown_release=UnknownRelease(ordered, why))

    def unread(self, possible: Sequence[Release] = ()) -> "Manager":
        """The same assumptions, about a manager whose Deployment could not be read."""
        return replace(self, are_gates_guessed=True).one_of(possible or RELEASES, "its Deployment could not be read")

    def has_unread(self, gate: str) -> bool:
        """Whether a manager may be installed that has this gate set otherwise."""
        return self.are_gates_guessed and not self.is_sure_of(gate)

    def is_sure_of(self, gate: str) -> bool:
        if self.unknown_release:
            candidates = [self.as_release(release) for release in self.possible_releases]
            return len({each.has(gate) for each in candidates}) == 1 and all(
                each.is_sure_of(gate) for each in candidates
            )
        too_old = self.release < _FIRST_RELEASE.get(gate, OLDEST_RELEASE)
        return self.is_inspected or too_old or gate in self.gates or _blanket(gate) in self.gates


def _blanket(gate: str) -> str:
    return "AllBeta" if gate in _ON_BY_DEFAULT else "AllAlpha"


def oldest_release_with(gates: Iterable[str]) -> Release:
    """A manager does not start with a gate that it does not know."""
    return max((_FIRST_RELEASE.get(gate, OLDEST_RELEASE) for gate in gates), default=OLDEST_RELEASE)


def format_release(release: Release) -> str:
    return f"{release[0]}.{release[1]}"
