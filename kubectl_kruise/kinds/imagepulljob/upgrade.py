"""Where versions of kruise-manager differ on an ImagePullJob."""

from collections.abc import Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.imagepulljob.kind import ImagePullJob
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.preflight.upgrade.rules import UpgradeRules
from kubectl_kruise.preflight.upgrade.versions import Upgrade

_DEFAULT_TIMEOUT_SECONDS = 600


class PullJobRules(UpgradeRules):
    beta_since = (1, 9)

    def refusals(self, item: ImagePullJob, upgrade: Upgrade) -> Iterator[InvalidField]:
        # Nobody edits one that is over.
        if item.status.get("completionTime"):
            return
        spec, version = Fields(item.spec, "spec"), upgrade.target.version
        if version >= (1, 9) and str(spec.raw.get("parallelism")).endswith("%"):
            yield InvalidField("spec.parallelism", "must be a number of nodes")
        completion = spec.section("completionPolicy")
        timeout = spec.section("pullPolicy").count("timeoutSeconds", _DEFAULT_TIMEOUT_SECONDS)
        is_cut_short = completion.count("activeDeadlineSeconds", timeout, maximum=2**63) < timeout
        if version >= (1, 8) and completion.text("type", "Always") == "Always" and is_cut_short:
            problem = f"must be at least pullPolicy.timeoutSeconds, which is {timeout}"
            yield InvalidField(completion.path_of("activeDeadlineSeconds"), problem)
