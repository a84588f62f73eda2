"""Where versions of kruise-manager differ on an Advanced StatefulSet."""

from collections.abc import Iterator
from typing import ClassVar

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.statefulset.view import AdvancedStatefulSet
from kubectl_kruise.model.manager import OLDEST_VERSION
from kubectl_kruise.preflight.upgrade.rules import UpgradeRules
from kubectl_kruise.preflight.upgrade.versions import Upgrade


class StatefulSetRules(UpgradeRules):
    beta_since = OLDEST_VERSION
    is_converted = True
    fields_since: ClassVar = {"spec.ordinals": (1, 7), "spec.volumeClaimUpdateStrategy": (1, 8)}

    def refusals(self, item: AdvancedStatefulSet, upgrade: Upgrade) -> Iterator[InvalidField]:
        has_range = any(isinstance(each, str) for each in item.fields.items("reserveOrdinals"))
        if has_range and upgrade.target.version < (1, 8):
            problem = "holds a range, which needs 1.8; an older manager then cannot list any Advanced StatefulSet"
            yield InvalidField("spec.reserveOrdinals", problem)
        try:
            item.validate_change(item, upgrade.target)
        except InvalidField as error:
            if error.path.startswith("spec.template."):
                problem = "is a default that the webhook adds, which InPlaceOnly forbids; use InPlaceIfPossible"
                yield InvalidField(error.path, problem)
