"""Where versions of kruise-manager differ on a PodProbeMarker."""

from collections.abc import Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.podprobemarker.kind import PodProbeMarker
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.preflight.upgrade.rules import UpgradeRules
from kubectl_kruise.preflight.upgrade.versions import Upgrade


class ProbeMarkerRules(UpgradeRules):
    def refusals(self, item: PodProbeMarker, upgrade: Upgrade) -> Iterator[InvalidField]:
        release = (*upgrade.target.version, upgrade.target_patch)
        for probe in (each.section("probe") for each in Fields(item.spec, "spec").sections("probes")):
            if probe.has("httpGet") and release < (1, 9):
                yield InvalidField(probe.path_of("httpGet"), "needs Kruise 1.9")
            for action in map(probe.section, ("tcpSocket", "httpGet")):
                if action.text("host") and release >= (1, 8, 3):
                    yield InvalidField(action.path_of("host"), "is not allowed")
