"""Where versions of kruise-manager differ on a UnitedDeployment.

The name of its revision is a label in each subset's pod template, so a new revision updates every pod.
"""

from collections.abc import Iterator
from typing import ClassVar

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kinds.cloneset.upgrade import CloneSetRules
from kubectl_kruise.kinds.statefulset.upgrade import StatefulSetRules
from kubectl_kruise.kinds.uniteddeployment.forecast import subset_workload
from kubectl_kruise.kinds.uniteddeployment.view import SUBSET_LABEL, TEMPLATES, UnitedDeployment
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.upgrade.revisions import why_recorded_anew
from kubectl_kruise.preflight.upgrade.rules import PAGE, Rewrite, UpgradeRules
from kubectl_kruise.preflight.upgrade.versions import Upgrade

_STATEFUL = "advancedStatefulSetTemplate"
_RULES_OF_SUBSETS = {"cloneSetTemplate": CloneSetRules, _STATEFUL: StatefulSetRules}
_SCHEDULING = "spec.topology.scheduleStrategy"


class UnitedRules(UpgradeRules):
    fields_since: ClassVar = {
        _SCHEDULING: (1, 8),
        f"{_SCHEDULING}.adaptive.reserveUnschedulablePods": (1, 9),
        f"{_SCHEDULING}.adaptive.unschedulableDuration": (1, 9),
        **{
            f"spec.template.{key}.{path}": since
            for key, rules in _RULES_OF_SUBSETS.items()
            for path, since in rules.fields_since.items()
        },
    }
    fields_gone: ClassVar = {f"{_SCHEDULING}.adaptive.unschedulableLastSeconds": (1, 9)}

    def refusals(self, item: UnitedDeployment, upgrade: Upgrade) -> Iterator[InvalidField]:
        if item.is_adaptive and upgrade.target.version >= (1, 9):
            for subset in (each for each in item.topology.sections("subsets") if each.has("replicas")):
                yield InvalidField(subset.path_of("replicas"), "under Adaptive, use minReplicas and maxReplicas")

    def rewrites(self, item: UnitedDeployment, upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Rewrite]:
        if item.template_key not in _RULES_OF_SUBSETS or not (cause := self._why_new_revision(item, upgrade)):
            return
        seen, revision = self.as_read_by(item, upgrade.target.version), f"{item.name[:50]}-next"
        for live in snapshot.controlled_by(TEMPLATES[item.template_key], item):
            if isinstance(live, Workload) and (name := live.labels.get(SUBSET_LABEL, "")) in item.subsets:
                edited = subset_workload(seen, name, revision, live.spec.get("replicas") or 0, live, type(live))
                yield Rewrite(live, edited, f"{item} gets a new revision, whose name is a label of each pod: {cause}")

    def findings(self, item: UnitedDeployment, upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Finding]:
        """For subsets that Kubernetes itself runs. It updates no pod in place."""
        if item.template_key not in _RULES_OF_SUBSETS and (cause := self._why_new_revision(item, upgrade)):
            pods = counted(item.status.get("replicas") or 0, "pod")
            yield Finding(
                "upgrade-restarts-pods",
                Severity.ERROR,
                f"{Identity.of(item)} gets a new revision when the new manager starts, which recreates up to {pods}",
                [item],
                "Hold the update with its partitions before the upgrade, or choose a quiet time.",
                [cause],
                page=PAGE,
            )

    def _why_new_revision(self, item: UnitedDeployment, upgrade: Upgrade) -> str:
        if item.template_key == _STATEFUL and upgrade.crosses((1, 8)):
            return "from 1.8 its revision records volumeClaimUpdateStrategy, even an empty one"
        paths = self.unknown_fields(item, upgrade.target.version)
        if dropped := [path for path in paths if path.startswith("spec.template.")]:
            return f"the CRD of {upgrade.name} drops {some_of(dropped)}"
        template = item.template.section("spec").section("template")
        recorded = canonical_template(template.raw, upgrade.present.version, template.path)
        return why_recorded_anew(recorded, template.raw, upgrade)
