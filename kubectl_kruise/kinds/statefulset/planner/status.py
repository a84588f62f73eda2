"""An Advanced StatefulSet's status. It describes the pods as they were observed, before this pass's writes."""

from kubectl_kruise.kinds.statefulset.planner.members import Members
from kubectl_kruise.kinds.statefulset.pvc_shape import PVCShape
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.conditions import with_failures
from kubectl_kruise.planner.draft import Draft

_FIRST_VERSION_WITH_PVC_COUNTS = (1, 8)


def statefulset_status(draft: Draft, members: Members) -> Json:
    statefulset, history, pods = members.statefulset, members.history, members.pods.values()
    min_ready = statefulset.min_ready_seconds
    ready = {pod.name for pod in pods if pod.is_ready}
    available = {pod.name for pod in pods if pod.is_available(min_ready, draft.now)}
    staying = [pod for pod in pods if not pod.is_deleting]
    updated = sum(pod.name in members.updated for pod in staying)
    is_rolled_out = updated == len(ready) == len(pods) == len(members.seated) == statefulset.replicas
    current = history.update if is_rolled_out and not members.strategy.on_delete else history.current
    failure_conditions = statefulset.create_failure_condition, statefulset.update_failure_condition
    status = {
        "observedGeneration": statefulset.generation,
        "replicas": len(pods),
        "readyReplicas": len(ready),
        "availableReplicas": len(available),
        "currentReplicas": sum(statefulset.is_at(pod, current) for pod in staying),
        "updatedReplicas": updated,
        # The manager leaves these two out at 0.
        "updatedReadyReplicas": len(members.updated & ready) or None,
        "updatedAvailableReplicas": len(members.updated & available) or None,
        "currentRevision": current.name,
        "updateRevision": history.update.name,
        "collisionCount": history.collision_count,
        "labelSelector": str(statefulset.selector),
        "conditions": with_failures(draft, statefulset.status.get("conditions") or [], failure_conditions) or None,
    }
    if draft.manager.version >= _FIRST_VERSION_WITH_PVC_COUNTS:
        status["volumeClaims"] = [_pvc_counts(draft, members, shape) for shape in statefulset.pvc_shapes] or None
    return status


def _pvc_counts(draft: Draft, members: Members, shape: PVCShape) -> Json:
    found = (draft.snapshot.get(PVC, pod.namespace, f"{shape.name}-{pod.name}") for pod in members.seated.values())
    compatible = [pvc for pvc in found if pvc and not pvc.is_deleting and shape.is_met_by(pvc)]
    return {
        "volumeClaimName": shape.name,
        "compatibleReplicas": len(compatible),
        "compatibleReadyReplicas": sum(map(shape.is_ready, compatible)),
    }
