"""The objects that act on pods through the manager's webhooks, and so miss the pods that are made under a rescue."""

from collections.abc import Iterator

from kubectl_kruise.diagnose.rescue import Rescue, may_have_missed_webhook, scope_of
from kubectl_kruise.kinds.others.kind import PERSISTENTPODSTATE
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.kinds.workloadspread.view import WorkloadSpread
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.injection import lacks_launch_order
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.rescue.patches import RescueScope

_LOST_WITH: dict[type[Object], str] = {
    WorkloadSpread: "placement",
    PERSISTENTPODSTATE.view: "the return to their former nodes",
    UnavailableBudget: "protection from deletes and updates",
}
LOSS_VIEWS: tuple[type[Object], ...] = (SidecarSet, *_LOST_WITH)


def lacking(rescue: Rescue, snapshot: Snapshot) -> dict[Pod, list[str]]:
    """Each pod that may have missed the webhook, with what it is known to lack."""
    sidecar_sets, suspects = _sidecar_sets(scope_of(rescue.namespace, snapshot), snapshot), {}
    for pod in rescue.pods(snapshot):
        sidecars = [name for each in sidecar_sets for name in each.missing_from(pod)]
        if sidecars or may_have_missed_webhook(pod):
            suspects[pod] = sidecars + (["its launch order"] if lacks_launch_order(pod) else [])
    return suspects


def losses(scope: RescueScope, snapshot: Snapshot) -> Iterator[str]:
    """What pods in the namespace would go without, each with the object that gives it."""
    for each in _sidecar_sets(scope, snapshot):
        yield f"sidecars {', '.join(each.container_names)}, for pods with {each.selector} ({each!r})"
    for view, loss in _LOST_WITH.items():
        yield from (f"{loss} ({item!r})" for item in snapshot.all(view, scope.namespace))
    for view in LOSS_VIEWS:
        if view in snapshot.unknown:
            yield f"unknown: whatever a {view.resource.kind} gives them ({snapshot.unknown[view]})"


def _sidecar_sets(scope: RescueScope, snapshot: Snapshot) -> list[SidecarSet]:
    return [each for each in snapshot.all(SidecarSet) if each.injects_in(scope.namespace, scope.labels)]
