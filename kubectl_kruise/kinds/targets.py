"""The workloads that a WorkloadSpread or a PodUnavailableBudget names in `spec.targetRef`."""

from collections.abc import Iterable
from functools import partial

from kubectl_kruise.kind_api.related import Related
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.statefulset.view import AdvancedStatefulSet, NativeStatefulSet
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload

REPLICATED: tuple[type[Managed], ...] = (CloneSet, AdvancedStatefulSet, NativeStatefulSet, Deployment)


def reference_of(item: Managed) -> Identity:
    return Identity.of_owner(Fields(item.spec, "spec").section("targetRef").raw, item.namespace)


def target_names(view: type[Managed], item: Managed) -> list[str]:
    wanted = reference_of(item)
    return [wanted.name] if wanted.is_of(view.resource) else []


TARGETS = tuple(Related(view, is_optional=True, names=partial(target_names, view)) for view in REPLICATED)


def targets_of(item: Managed, snapshot: Snapshot) -> list[Managed]:
    found = (snapshot.get(view, item.namespace, name) for view in REPLICATED for name in target_names(view, item))
    return [*filter(None, found)]


def pods_of(workload: Managed, snapshot: Snapshot) -> list[Pod]:
    """Its active pods, by name. Those of a Deployment belong to its ReplicaSets, so its selector tells."""
    if isinstance(workload, Workload):
        pods = snapshot.controlled_by(Pod, workload)
    else:
        selector = Selector.from_json(workload.spec.get("selector"), f"{workload}: spec.selector")
        pods = [pod for pod in snapshot.all(Pod, workload.namespace) if selector.matches(pod.labels)]
    return sorted((pod for pod in pods if pod.is_active), key=lambda pod: pod.name)


def workloads_with(pods: Iterable[Pod], snapshot: Snapshot) -> list[Managed]:
    owners = {Identity.of_owner(reference, pod.namespace) for pod in pods for reference in pod.owners}
    views = [view for view in snapshot.views if issubclass(view, Workload)]
    found = (snapshot.get(view, *each[2:]) for each in sorted(owners) for view in views if each.is_of(view.resource))
    return [*filter(None, found)]
