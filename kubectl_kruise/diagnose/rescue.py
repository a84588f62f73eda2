"""Open rescues, and the pods made under them."""

from typing import NamedTuple

from kubectl_kruise.model.injection import injected_sidecar_sets, lacks_launch_order
from kubectl_kruise.model.namespace import Namespace, namespace_labels
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.webhooks import CONFIGURATIONS, WebhookConfiguration
from kubectl_kruise.planner.rescue.patches import RescueScope, reverted
from kubectl_kruise.planner.rescue.record import record_of


class Rescue(NamedTuple):
    namespace: str
    since: float
    configurations: tuple[WebhookConfiguration, ...]
    # Entries that were opened, and that someone else has closed again.
    reverted: tuple[str, ...]

    def pods(self, snapshot: Snapshot) -> list[Pod]:
        """Going by the time finds the pods of every controller, and needs no write that a webhook could refuse."""
        made = (pod for pod in snapshot.all(Pod, self.namespace) if (pod.created_at or 0) >= self.since)
        return sorted((pod for pod in made if not pod.is_deleting), key=lambda pod: pod.name)


def may_have_missed_webhook(pod: Pod) -> bool:
    """Only injection shows that the webhook saw it. A returning manager adds its other marks to any pod."""
    return lacks_launch_order(pod) or not injected_sidecar_sets(pod)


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


def scope_of(namespace: str, snapshot: Snapshot, *, includes_workloads: bool = False) -> RescueScope:
    labels = namespace_labels(namespace, snapshot) if snapshot.get(Namespace, "", namespace) else None
    return RescueScope(namespace, labels, includes_workloads)
