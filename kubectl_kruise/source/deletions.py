"""Reads the few Events which show that a workload's PVCs went, even one that is now at rest."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.controller_events import DELETED_PVC, PodVerb
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.reads import Reads


def start_reading_deletions(reads: Reads, workloads: Sequence[Managed]) -> None:
    """One request for each reason, however many workloads there are."""
    capable = [each for each in workloads if isinstance(each, Workload) and _may_lose_pvcs(each)]
    with_templates = [each for each in capable if each.spec.get("volumeClaimTemplates")]
    for reason, subjects in ((DELETED_PVC, capable), (PodVerb.DELETE.value, with_templates)):
        if subjects:
            reads.start(Event, partial(_listed, reads, reason, subjects))


def _listed(reads: Reads, reason: str, subjects: Sequence[Workload]) -> list[Event]:
    """It is only a pointer to `timeline`, which says so if it may not read Events."""
    namespaces, uids = {each.namespace for each in subjects}, {each.uid for each in subjects}
    selector = f"reason={reason}" + (f",involvedObject.uid={subjects[0].uid}" if len(subjects) == 1 else "")
    with suppress(KubeError):
        found = reads.quick.every(Event, namespaces.pop() if len(namespaces) == 1 else None, field_selector=selector)
        return [each for each in found if each.about.get("uid") in uids]
    return []


def _may_lose_pvcs(workload: Workload) -> bool:
    """Even with no PVC templates: taking them out is one way to lose the PVCs."""
    with suppress(InvalidField):
        return workload.deletes_pvcs
    return False
