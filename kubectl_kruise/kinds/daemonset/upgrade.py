"""Where versions of kruise-manager differ on an Advanced DaemonSet."""

from collections.abc import Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.crds import FIRST_VERSION_WITH_BETA_DAEMONSET
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kinds.daemonset.unnoticed import unnoticed_by
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.preflight.upgrade.rules import UpgradeRules
from kubectl_kruise.preflight.upgrade.templates import template_refusals
from kubectl_kruise.preflight.upgrade.versions import Upgrade


class DaemonSetRules(UpgradeRules):
    beta_since = FIRST_VERSION_WITH_BETA_DAEMONSET
    is_converted = True

    def refusals(self, item: AdvancedDaemonSet, upgrade: Upgrade) -> Iterator[InvalidField]:
        yield from template_refusals(item.template, upgrade.target.version)
        rolling = item.fields.section("updateStrategy").section("rollingUpdate")
        if isinstance(rolling.raw.get("partition"), str) and upgrade.target.version < (1, 9):
            problem = "is a percentage, which needs 1.9; an older manager then cannot list any Advanced DaemonSet"
            yield InvalidField(rolling.path_of("partition"), problem)

    def findings(self, item: AdvancedDaemonSet, upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Finding]:
        pods = snapshot.controlled_by(Pod, item)
        yield from unnoticed_by(upgrade.target.version, item, pods, Severity.WARNING, "As soon as the new manager runs")
