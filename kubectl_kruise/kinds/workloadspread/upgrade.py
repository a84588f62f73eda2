"""Where versions of kruise-manager differ on a WorkloadSpread."""

from typing import ClassVar

from kubectl_kruise.preflight.upgrade.rules import UpgradeRules


class SpreadRules(UpgradeRules):
    fields_since: ClassVar = {"spec.targetFilter": (1, 8)}
    may_fail = False
