"""What becomes of a pod that cannot be updated in place. No PVC goes because something was not seen."""

from kubectl_kruise.common.text import name_all
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.qualify import RESIZE_GATE, Obstacle, Unseen, may_lose_pvc
from kubectl_kruise.planner.plan import Cause

# A healthy kruise-daemon reports about a second after the containers are ready, however it was installed.
_DAEMON_SECONDS = 5


def may_recreate(draft: Draft, workload: Workload, pod: Pod, obstacle: Obstacle) -> bool:
    """If not, the wait says why."""
    subject = name_all("pod", [pod])
    if obstacle.unseen is Unseen.DAEMON_REPORT:
        due_at = (pod.condition_since("ContainersReady") or pod.created_at or 0) + _DAEMON_SECONDS
        if obstacle.why_kept or draft.now < due_at:
            why = obstacle.why_kept or "it has only just started"
            _hold_up(draft, Cause.DAEMON_REPORT, f"{subject}: {obstacle}. It is not recreated, because {why}", pod)
            if not obstacle.why_kept:
                draft.wake_at(due_at)
            return False
    elif workload.update_policy is UpdatePolicy.IN_PLACE_ONLY:
        reason = f"InPlaceOnly cannot update {subject}: {obstacle}"
        draft.wait(Cause.NOT_IN_PLACE, reason, [pod])
        draft.failures.setdefault(workload.update_failure_condition, reason)
        return False
    elif obstacle.unseen is Unseen.RESIZE_GATE and may_lose_pvc(workload, pod):
        reason = (
            f"{subject}: with {RESIZE_GATE} it is resized, and without it a PVC may be deleted. "
            f"kruise-manager's gates could not be read, so pass --feature-gates {RESIZE_GATE}=true or =false"
        )
        _hold_up(draft, Cause.GATE_UNKNOWN, reason, pod)
        return False
    if obstacle.unseen:
        draft.ask_for_fresh_read()
    return True


def _hold_up(draft: Draft, cause: Cause, reason: str, pod: Pod) -> None:
    # The budget counted this pod as going down. The others wait for it, not for the budget.
    draft.withdraw(Cause.UPDATE_BUDGET)
    draft.wait(cause, reason, [pod])
