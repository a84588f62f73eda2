"""A PodUnavailableBudget: how many more of the pods that it covers may be disturbed."""

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import UNAVAILABLE_BUDGETS

BUDGET_ANNOTATION = "kruise.io/related-pub"
_NO_PROTECTION_ANNOTATION = "pub.kruise.io/no-protect"
_OPERATIONS_ANNOTATION = "kruise.io/pub-protect-operations"
_MOST_RECORDED_PODS = 2000


class UnavailableBudget(Object):
    resource = UNAVAILABLE_BUDGETS

    @property
    def operations(self) -> set[str]:
        if not self.status.get("desiredAvailable"):
            return set()
        return set((self.annotations.get(_OPERATIONS_ANNOTATION) or "DELETE,UPDATE,EVICT").split(","))

    @property
    def recorded_pods(self) -> set[str]:
        return {*(self.status.get("unavailablePods") or ()), *(self.status.get("disruptedPods") or ())}

    @property
    def allowance(self) -> int:
        if len(self.recorded_pods) > _MOST_RECORDED_PODS:
            return 0
        return max(int(self.status.get("unavailableAllowed") or 0), 0)


def is_exempt(pod: Object) -> bool:
    return pod.annotations.get(_NO_PROTECTION_ANNOTATION) == "true"
