"""The fields of a UnitedDeployment."""

from functools import cached_property

from kubectl_kruise.kinds.targets import REPLICATED
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import UNITED_DEPLOYMENTS, Json

SUBSET_LABEL = "apps.kruise.io/subset-name"
REVISION_LABEL = "apps.kruise.io/controller-revision-hash"
TEMPLATES = dict(
    zip(
        ("cloneSetTemplate", "advancedStatefulSetTemplate", "statefulSetTemplate", "deploymentTemplate"),
        REPLICATED,
        strict=True,
    )
)


class UnitedDeployment(Managed):
    resource = UNITED_DEPLOYMENTS

    @cached_property
    def topology(self) -> Fields:
        return Fields(self.spec, "spec").section("topology")

    @cached_property
    def subsets(self) -> dict[str, Json]:
        return {each.text("name"): each.raw for each in self.topology.sections("subsets")}

    @property
    def is_adaptive(self) -> bool:
        return self.topology.section("scheduleStrategy").text("type") == "Adaptive"

    @property
    def template_key(self) -> str:
        """Such as `cloneSetTemplate`."""
        templates = Fields(self.spec, "spec").section("template")
        return next(filter(templates.has, templates.raw), "")

    @property
    def template(self) -> Fields:
        return Fields(self.spec, "spec").section("template").section(self.template_key)

    def partition_of(self, subset: str) -> int:
        strategy = Fields(self.spec, "spec").section("updateStrategy")
        return strategy.section("manualUpdate").section("partitions").count(subset)

    def status_of(self, subset: str) -> Json:
        return next((each for each in self.status.get("subsetStatuses") or () if each.get("name") == subset), {})
