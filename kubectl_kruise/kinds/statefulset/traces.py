"""A StatefulSet's part in a timeline."""

from collections.abc import Sequence

from kubectl_kruise.kind_api.traces import Reuse
from kubectl_kruise.kinds.statefulset.slots import ordinal_in
from kubectl_kruise.kinds.statefulset.view import StatefulSet


def reuse(statefulset: StatefulSet, pods: Sequence[str]) -> Reuse:
    """A pod finds its PVCs by name. Where ordinals are shifted or reserved, more replicas need not bring it back."""
    needed = max(ordinal_in(pod, statefulset.name) or 0 for pod in pods) + 1
    is_plain = not (statefulset.start_ordinal or statefulset.reservations)
    metadata = {pod: {"labels": dict(statefulset.selector.match_labels)} for pod in pods}
    return Reuse(metadata, needed if is_plain and needed > statefulset.replicas else None)
