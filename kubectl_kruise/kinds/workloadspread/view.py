"""The fields of a WorkloadSpread."""

from functools import cached_property

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import Json


class WorkloadSpread(Managed):
    resource = KINDS.resource("workloadspread")

    @cached_property
    def subsets(self) -> dict[str, Json]:
        return {each.text("name"): each.raw for each in Fields(self.spec, "spec").sections("subsets")}

    def term_of(self, subset: str) -> Json:
        return self.subsets[subset].get("requiredNodeSelectorTerm") or {}

    def status_of(self, subset: str) -> Json:
        return next((each for each in self.status.get("subsetStatuses") or () if each.get("name") == subset), {})
