"""Asks each pod's PodUnavailableBudget before an update, under the gate that makes the manager ask."""

from collections import defaultdict

from kubectl_kruise.common.text import some_of
from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.budget import UnavailableBudget, budget_name
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.completion import is_complete
from kubectl_kruise.planner.plan import Cause


def budget_of(pod: Pod, snapshot: Snapshot, manager: Manager) -> UnavailableBudget | None:
    """The budget that disturbing this pod would draw on."""
    budget = snapshot.get(UnavailableBudget, pod.namespace, budget_name(pod))
    is_flagged = any(key.startswith("unavailable-pod.kruise.io/") for key in pod.labels)
    if (
        budget is None
        or is_flagged
        or not (pod.phase == "Running" and pod.has_ready_condition and is_complete(pod, manager))
    ):
        return None
    return None if budget.exempts(pod) or pod.name in budget.recorded_pods else budget


class Disruptions:
    """Collects one pass's requests, and books them with one write per budget."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._granted: dict[UnavailableBudget, dict[str, str]] = defaultdict(dict)

    def allow(self, pod: Pod, *, is_resize: bool = False) -> bool:
        manager = self._draft.manager
        is_asked = manager.has("PodUnavailableBudgetUpdateGate")
        budget = budget_of(pod, self._draft.snapshot, manager) if is_asked else None
        if budget is None or not self._protects(budget, is_resize=is_resize):
            return True
        if len(self._granted[budget]) >= budget.allowance:
            reason = f"PodUnavailableBudget {budget.name} allows no more unavailable pods"
            self._draft.wait(Cause.DISRUPTION_BUDGET, f"{reason}; only kruise-manager refills it", [budget, pod])
            return False
        self._granted[budget][pod.name] = "disruptedPods" if is_resize else "unavailablePods"
        return True

    def record(self) -> bool:
        """Plan the bookings. False if one is being refused, so that no pod may be disturbed."""
        return all(self._book(budget, pods) for budget, pods in self._granted.items() if pods)

    def _book(self, budget: UnavailableBudget, pods: dict[str, str]) -> bool:
        status: Json = {"unavailableAllowed": budget.allowance - len(pods)}
        for name, section in pods.items():
            status.setdefault(section, {})[name] = format_time(self._draft.now)
        action = merge_patch(budget, {"status": status}, f"book {some_of(list(pods))}", subresource="status")
        return self._draft.add(Step(f"book {budget}", (action,)), first=True)

    def _protects(self, budget: UnavailableBudget, *, is_resize: bool) -> bool:
        if is_resize and "RESIZE" in budget.operations:
            return True
        is_harmless = is_resize and self._draft.manager.has("InPlacePodVerticalScaling")
        return "UPDATE" in budget.operations and not is_harmless
