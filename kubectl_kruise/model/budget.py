"""A PodUnavailableBudget: how many more of the pods that it covers may be disturbed."""

from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import UNAVAILABLE_BUDGETS
from kubectl_kruise.model.selectors import Selector

BUDGET_ANNOTATION = "kruise.io/related-pub"
# Releases after 1.9 write both, and prefer this one.
_NEWER_BUDGET_ANNOTATION = "pub.kruise.io/related-pub"
_NO_PROTECTION_ANNOTATION = "pub.kruise.io/no-protect"
_OPERATIONS_ANNOTATION = "kruise.io/pub-protect-operations"
_MOST_RECORDED_PODS = 2000


class UnavailableBudget(Managed):
    resource = UNAVAILABLE_BUDGETS

    @property
    def operations(self) -> set[str]:
        if not self.status.get("desiredAvailable"):
            return set()
        annotated = (self.annotations.get(_OPERATIONS_ANNOTATION) or "DELETE,UPDATE,EVICT").split(",")
        return set(self.spec.get("protectOperations") or annotated)

    @property
    def recorded_pods(self) -> set[str]:
        return {*(self.status.get("unavailablePods") or ()), *(self.status.get("disruptedPods") or ())}

    @property
    def allowance(self) -> int:
        if len(self.recorded_pods) > _MOST_RECORDED_PODS:
            return 0
        return max(int(self.status.get("unavailableAllowed") or 0), 0)

    def exempts(self, pod: Object) -> bool:
        ignored = Selector.from_json(self.spec.get("ignoredPodSelector"), "spec.ignoredPodSelector")
        # The releases that have `v1beta1` take every spelling of true that Go knows.
        spellings = ("true",) if self.is_alpha else ("true", "True", "TRUE", "t", "T", "1")
        is_unprotected = pod.annotations.get(_NO_PROTECTION_ANNOTATION) in spellings
        return is_unprotected or (not ignored.is_empty and ignored.matches(pod.labels))


def budget_name(pod: Object) -> str:
    """The budget that the manager has noted on the pod, if any."""
    return pod.annotations.get(_NEWER_BUDGET_ANNOTATION) or pod.annotations.get(BUDGET_ANNOTATION, "")
