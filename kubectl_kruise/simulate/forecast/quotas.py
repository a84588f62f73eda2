"""Whether the namespace's ResourceQuotas have room for the pods and PVCs that a change adds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quota import ResourceQuota, Usage, usage_of_pod, usage_of_pvcs
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.plan import Cause, ReplicaStatus, Wait
from kubectl_kruise.simulate.forecast.result import Forecast


class Quotas:
    """The workloads of one input draw on the same room."""

    def __init__(self, today: Snapshot) -> None:
        self._today = today
        self._taken: dict[str, Usage] = defaultdict(lambda: defaultdict(Fraction))

    def checked(self, result: Forecast, start: ReplicaStatus, end: Snapshot) -> Forecast:
        """With a stall for each quota that is too small. The forecast stays whole, since a quota can be raised."""
        workload = result.workload
        quotas = sorted(self._today.all(ResourceQuota, workload.namespace), key=lambda quota: quota.name)
        if result.added and ResourceQuota in self._today.unknown:
            return replace(result, assumptions=(*result.assumptions, "no quota refuses new pods; none could be read"))
        if not (quotas and (result.added or result.recreates_pods or result.in_place or result.removed)):
            return result
        pods = [pod for pod in end.controlled_by(Pod, workload) if pod.is_active]
        growth = _usage(pods, workload.pvcs(end))
        for name, amount in _usage(start.pods, workload.pvcs(self._today)).items():
            growth[name] -= amount
        needed = dict(growth)
        if result.recreations and start.max_surge and not start.max_unavailable:
            # No pod may go before another has come.
            for name, amount in _usage(pods[:1], ()).items():
                needed[name] = max(needed.get(name, amount), amount)
        taken = self._taken[workload.namespace]
        wanted = {name: amount + taken[name] for name, amount in needed.items() if amount > 0}
        for name, amount in growth.items():
            taken[name] += amount
        waits = [Wait(Cause.REFUSED, _lack(quota, wanted), (quota,)) for quota in _full(quotas, wanted, scoped=False)]
        doubts = (
            f"{_lack(quota, wanted)}, if its scopes take in these pods" for quota in _full(quotas, wanted, scoped=True)
        )
        return replace(result, waits=(*waits, *result.waits), warnings=(*result.warnings, *doubts))


def _usage(pods: Iterable[Pod], pvcs: Iterable[PVC]) -> Usage:
    total = usage_of_pvcs(pvc for pvc in pvcs if not pvc.is_deleting)
    for pod in pods:
        for name, amount in usage_of_pod(_as_counted(pod)).items():
            total[name] += amount
    return total


def _as_counted(pod: Pod) -> Pod:
    """A limit stands for a missing request, and an init container that ends is taken to need no more than the rest."""
    sidecars = (each for each in pod.spec.get("initContainers") or () if each.get("restartPolicy") == "Always")
    containers = []
    for container in (*pod.containers, *sidecars):
        resources = container.get("resources") or {}
        requests = (resources.get("limits") or {}) | (resources.get("requests") or {})
        containers.append({"resources": resources | {"requests": requests}})
    return Pod(pod.raw | {"spec": pod.spec | {"containers": containers, "initContainers": []}})


def _full(quotas: Iterable[ResourceQuota], wanted: Usage, *, scoped: bool) -> Iterator[ResourceQuota]:
    return (quota for quota in quotas if quota.is_scoped == scoped and quota.exceeded_by(wanted))


def _lack(quota: ResourceQuota, wanted: Usage) -> str:
    hard, used = quota.status["hard"], quota.status.get("used") or {}
    limits = ", ".join(f"{name}: {used.get(name, 0)} of {hard[name]} used" for name in quota.exceeded_by(wanted))
    return f"quota {quota.name} has no room for all the new pods ({limits})"
