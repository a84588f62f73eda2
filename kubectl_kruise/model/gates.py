"""Every feature gate of kruise-manager, in each version."""

from collections.abc import Mapping
from typing import NamedTuple

from kubectl_kruise.common.manager_flags import OLDEST_VERSION

_Version = tuple[int, int]

HOST_PORTS_GATE = "DefaultHostNetworkHostPortsInPodTemplates"
PROTECTION_GATE = "ResourcesDeletionProtection"
# Each sets all the gates of its stage that are not named themselves.
BLANKETS = ("AllAlpha", "AllBeta")
_NEVER = (2**31, 0)


class Gate(NamedTuple):
    is_on_by_default: bool = False
    since: _Version = OLDEST_VERSION
    beta_since: _Version = _NEVER
    off_by_default_since: _Version = _NEVER
    # The manager turns it off unless all of these are on.
    needs: tuple[str, ...] = ()
    # The manager turns it on if one of these is on.
    forced_by: tuple[str, ...] = ()

    def blanket(self, version: _Version) -> str:
        return BLANKETS[version >= self.beta_since]


_DAEMON, _WEBHOOK = ("KruiseDaemon",), ("PodWebhook",)
_PRE_DOWNLOADS = ("PreDownloadImageForDaemonSetUpdate", "PreDownloadImageForInPlaceUpdate")

ALL_GATES = {
    "CloneSetEventHandlerOptimization": Gate(),
    "CloneSetPartitionRollback": Gate(),
    "CloneSetShortHash": Gate(),
    "DaemonWatchingPod": Gate(True, beta_since=OLDEST_VERSION, needs=_DAEMON),
    HOST_PORTS_GATE: Gate(since=(1, 10)),
    "DeletionProtectionForCRDCascadingGate": Gate(needs=(PROTECTION_GATE,)),
    "EnableExternalCerts": Gate(since=(1, 7)),
    "EnablePodProbeMarkerOnServerless": Gate(since=(1, 8), needs=_WEBHOOK),
    "EnableSortSidecarContainerByName": Gate(since=(1, 9)),
    "EnhancedLivenessProbeGate": Gate(since=(1, 7), needs=_DAEMON + _WEBHOOK),
    "ForceDeleteTimeoutExpectationFeatureGate": Gate(since=(1, 8)),
    "ImagePullJobGate": Gate(needs=_DAEMON, forced_by=_PRE_DOWNLOADS),
    "InPlacePodVerticalScaling": Gate(since=(1, 9)),
    "InPlaceUpdateEnvFromMetadata": Gate(True, beta_since=(1, 8), needs=_DAEMON),
    "InPlaceWorkloadVerticalScaling": Gate(since=(1, 8)),
    "KruiseDaemon": Gate(True, beta_since=OLDEST_VERSION),
    "KruisePodReadinessGate": Gate(needs=_WEBHOOK),
    "PodIndexLabel": Gate(True, since=(1, 7), beta_since=OLDEST_VERSION),
    "PodProbeMarkerGate": Gate(True, beta_since=(1, 8), needs=_DAEMON),
    "PodUnavailableBudgetDeleteGate": Gate(True, beta_since=(1, 8), needs=_WEBHOOK),
    "PodUnavailableBudgetUpdateGate": Gate(needs=_WEBHOOK),
    "PodWebhook": Gate(True, beta_since=OLDEST_VERSION),
    **dict.fromkeys(_PRE_DOWNLOADS, Gate(needs=_DAEMON)),
    "PreparingUpdateAsUpdate": Gate(),
    "RecreatePodWhenChangeVCTInCloneSetGate": Gate(since=(1, 7)),
    "ResourceDistributionGate": Gate(),
    PROTECTION_GATE: Gate(True, beta_since=(1, 8), off_by_default_since=(1, 8)),
    "SidecarSetPatchPodMetadataDefaultsAllowed": Gate(needs=_WEBHOOK),
    "SidecarTerminator": Gate(needs=_DAEMON),
    "StatefulSetAutoDeletePVC": Gate(True, beta_since=(1, 8)),
    "StatefulSetAutoResizePVCGate": Gate(since=(1, 8)),
    "StatefulSetStartOrdinal": Gate(since=(1, 7)),
    "TemplateNoDefaults": Gate(),
    "WorkloadSpread": Gate(True, beta_since=(1, 8), needs=_WEBHOOK),
}


def is_gate_on(name: str, version: _Version, settings: Mapping[str, bool]) -> bool:
    """`settings` are those of the manager's `--feature-gates`."""
    gate = ALL_GATES[name]
    if version < gate.since or not all(is_gate_on(other, version, settings) for other in gate.needs):
        return False
    default = gate.is_on_by_default and version < gate.off_by_default_since
    is_set = settings.get(name, settings.get(gate.blanket(version), default))
    return is_set or any(is_gate_on(other, version, settings) for other in gate.forced_by)
