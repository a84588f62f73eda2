"""A CloneSet's part in a timeline."""

from collections.abc import Sequence

from kubectl_kruise.kind_api.traces import Reuse
from kubectl_kruise.kinds.cloneset.view import INSTANCE_LABEL, CloneSet


def reuse(cloneset: CloneSet, pods: Sequence[str]) -> Reuse | None:
    """A new pod takes the instance id of PVCs that have none. With reuse off, they would be deleted instead."""
    if not cloneset.scale_strategy.reuses_pvcs:
        return None
    owners, labels = [cloneset.owner_reference()], cloneset.selector.match_labels
    metadata = {
        pod: {"labels": {**labels, INSTANCE_LABEL: pod.rpartition("-")[2]}, "ownerReferences": owners} for pod in pods
    }
    return Reuse(metadata, cloneset.replicas + len(pods))
