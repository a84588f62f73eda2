"""Where versions of kruise-manager differ on a CloneSet."""

from collections.abc import Iterator
from typing import ClassVar

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.cloneset.view import NO_DEADLINE, CloneSet
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.preflight.upgrade.rules import UpgradeRules
from kubectl_kruise.preflight.upgrade.templates import template_refusals
from kubectl_kruise.preflight.upgrade.versions import Upgrade

_DEADLINE = "spec.progressDeadlineSeconds"


class CloneSetRules(UpgradeRules):
    fields_since: ClassVar = {_DEADLINE: (1, 9)}

    def unknown_fields(self, item: Managed, version: KruiseVersion) -> list[str]:
        has_none = item.spec.get("progressDeadlineSeconds") == NO_DEADLINE
        return [] if has_none else super().unknown_fields(item, version)

    def refusals(self, item: CloneSet, upgrade: Upgrade) -> Iterator[InvalidField]:
        yield from template_refusals(item.template, upgrade.target.version)
        strategy = item.fields.section("updateStrategy")
        if item.is_alpha and strategy.text("type") == "OnDelete":
            yield InvalidField(strategy.path_of("type"), "OnDelete is not accepted; pause the update instead")
        for name in ("maxUnavailable", "maxSurge") if upgrade.target.version >= (1, 9) else ():
            if isinstance(value := strategy.raw.get(name), str) and not value.endswith("%"):
                yield InvalidField(strategy.path_of(name), f"{value!r} must be a number or a percentage")
