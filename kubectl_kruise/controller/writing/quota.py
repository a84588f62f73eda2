"""Keeps pods that are created side by side from counting on the same room in a ResourceQuota.

A dry run shows that one more pod fits, but it reserves nothing. So pods go side by side only while the quotas have
room for them all, and after that one at a time.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quota import ResourceQuota, Usage, usage_of_pod, usage_of_pvcs


class QuotaRoom:
    """Shared by the passes that are writing in one namespace."""

    def __init__(self, client: Client, namespace: str) -> None:
        self._client = client
        self._namespace = namespace
        self._changed = threading.Condition()
        # None if they may not be read: then there is never known to be room for two.
        self._quotas: list[ResourceQuota] | None = []
        self._reserved: Usage = defaultdict(Fraction)
        self._under_way = 0
        self._finished = 0

    @contextmanager
    def reserved(self, admit: Callable[[], Pod], pvcs: Sequence[PVC]) -> Iterator[None]:
        """`admit` gives the pod as admission would store it, or raises the refusal."""
        finished_before = self._finished
        usage = usage_of_pod(admit()) | usage_of_pvcs(pvcs)
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way or self._has_room(usage))
            is_alone = not self._under_way
            if is_alone:
                self._read_quotas()
            may_be_taken = is_alone and not self._has_room(usage) and self._finished != finished_before
            for name, amount in usage.items():
                self._reserved[name] += amount
            self._under_way += 1
        try:
            if may_be_taken:
                admit()
            if is_alone and len(pvcs) > 1:
                self._refuse_part_of(pvcs)
            yield
        finally:
            with self._changed:
                self._under_way -= 1
                self._finished += 1
                self._changed.notify_all()

    def _has_room(self, usage: Usage) -> bool:
        total = {name: amount + self._reserved[name] for name, amount in usage.items()}
        return self._quotas is not None and not any(quota.exceeded_by(total) for quota in self._quotas)

    def _read_quotas(self) -> None:
        self._reserved.clear()
        try:
            if self._quotas is not None:
                self._quotas = [
                    ResourceQuota(raw) for raw in self._client.list(ResourceQuota.resource, self._namespace).items
                ]
        except Forbidden:
            self._quotas = None

    def _refuse_part_of(self, pvcs: Sequence[PVC]) -> None:
        """The server judges them one by one, so it would take the first and refuse the last."""
        for quota in self._quotas or ():
            if not quota.is_scoped and (exceeded := quota.exceeded_by(usage_of_pvcs(pvcs))):
                raise KubeError(
                    f"cannot create the {len(pvcs)} PVCs of a pod: exceeded quota: {quota.name} ({exceeded[0]})",
                    remedy="raise that quota",
                )
