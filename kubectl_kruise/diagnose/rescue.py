"""Open rescues, the pods made under them, and what those pods go without."""

from collections.abc import Iterator
from dataclasses import dataclass

from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.namespace import Namespace, namespace_labels
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.webhooks import CONFIGURATIONS, WebhookConfiguration
from kubectl_kruise.planner.rescue.losses import (
    PersistentPodState,
    SidecarSet,
    WorkloadSpread,
    injected_sidecar_sets,
    lacks_launch_order,
)
from kubectl_kruise.planner.rescue.patches import Scope, reverted
from kubectl_kruise.planner.rescue.record import record_of

_LOST_WITH: dict[type[Object], str] = {
    WorkloadSpread: "placement",
    PersistentPodState: "the return to their former nodes",
    UnavailableBudget: "protection from deletes and updates",
}
LOSS_VIEWS: tuple[type[Object], ...] = (SidecarSet, *_LOST_WITH)


@dataclass(frozen=True, slots=True)
class Rescue:
    namespace: str
    since: float
    configurations: tuple[WebhookConfiguration, ...]
    # Entries that were opened, and that someone else has closed again.
    reverted: tuple[str, ...]

    def pods(self, snapshot: Snapshot) -> dict[Pod, list[str]]:
        """Each pod that may have missed the webhook, with what it is known to lack.

        Going by the time finds the pods of every controller, and needs no write that a webhook could refuse.
        """
        made = (pod for pod in snapshot.all(Pod, self.namespace) if (pod.created_at or 0) >= self.since)
        sidecar_sets, suspects = _sidecar_sets(scope_of(self.namespace, snapshot), snapshot), {}
        for pod in sorted(made, key=lambda pod: pod.name):
            lacking = [name for each in sidecar_sets for name in each.missing_from(pod)]
            lacking += ["its launch order"] if lacks_launch_order(pod) else []
            # Only injection shows that the webhook saw it. A returning manager adds its other marks to any pod.
            if not pod.is_deleting and (lacking or not injected_sidecar_sets(pod)):
                suspects[pod] = lacking
        return suspects


def configurations_in(snapshot: Snapshot) -> list[WebhookConfiguration]:
    return [found for view in CONFIGURATIONS if (found := snapshot.get(view, "", view.kruise_name))]


def open_rescues(snapshot: Snapshot) -> list[Rescue]:
    """Raises UserError if a record cannot be read."""
    records = {each: record_of(each).namespaces for each in configurations_in(snapshot)}
    rescues = []
    for namespace in sorted({name for record in records.values() for name in record}):
        holders = tuple(each for each, record in records.items() if namespace in record)
        since = min(records[each][namespace].since for each in holders)
        undone = tuple(name for each in holders for name in reverted(each, namespace))
        rescues.append(Rescue(namespace, since, holders, undone))
    return rescues


def scope_of(namespace: str, snapshot: Snapshot, *, includes_workloads: bool = False) -> Scope:
    labels = namespace_labels(namespace, snapshot) if snapshot.get(Namespace, "", namespace) else None
    return Scope(namespace, labels, includes_workloads)


def losses(scope: Scope, snapshot: Snapshot) -> Iterator[str]:
    """What pods in the namespace would go without, each with the object that gives it."""
    for each in _sidecar_sets(scope, snapshot):
        yield f"sidecars {', '.join(each.container_names)}, for pods with {each.selector} ({each!r})"
    for view, loss in _LOST_WITH.items():
        yield from (f"{loss} ({item!r})" for item in snapshot.all(view, scope.namespace))
    for view in LOSS_VIEWS:
        if view in snapshot.unknown:
            yield f"unknown: whatever a {view.resource.kind} gives them ({snapshot.unknown[view]})"


def _sidecar_sets(scope: Scope, snapshot: Snapshot) -> list[SidecarSet]:
    return [each for each in snapshot.all(SidecarSet) if each.injects_in(scope.namespace, scope.labels)]
