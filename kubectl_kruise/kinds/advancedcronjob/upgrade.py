"""Where versions of kruise-manager differ on an AdvancedCronJob."""

from typing import ClassVar

from kubectl_kruise.preflight.upgrade.rules import MovedToBeta


class CronJobRules(MovedToBeta):
    fields_since: ClassVar = {"spec.template.imageListPullJobTemplate": (1, 9)}
