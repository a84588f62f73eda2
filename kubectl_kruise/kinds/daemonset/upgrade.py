"""Where versions of kruise-manager differ on an Advanced DaemonSet."""

from collections.abc import Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.crds import FIRST_VERSION_WITH_BETA_DAEMONSET
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet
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
