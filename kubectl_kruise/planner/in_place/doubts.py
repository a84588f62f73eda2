"""Ends the wait for a restart that may never come, where a container's status fits both answers."""

from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.images import reports_image
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action, pod_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.completion import image_progress
from kubectl_kruise.planner.in_place.container_restarts import (
    RESTARTS_ANNOTATION,
    Restart,
    encode_restarts,
    read_restarts,
)
from kubectl_kruise.planner.in_place.restarts import RestartProgress, started_at

# Beyond the time that a container may take to stop, this is left for a pull.
_PATIENCE_SECONDS = {RestartProgress.MAY_BE_STOPPING: 30, RestartProgress.MAY_BE_EARLIER: 300}


def settle_doubts(draft: Draft, workload: Workload, pod: Pod) -> tuple[Action, ...]:
    """The write that accepts the containers which their node has had time to replace, and has not."""
    state = pod.in_place.state
    if state is None or pod.in_place.grace:
        return ()
    restarts, accepted = read_restarts(pod), {}
    progress = image_progress(pod, state, draft.manager)
    for container in pod.containers:
        name = container["name"]
        if progress.get(name) not in _PATIENCE_SECONDS:
            continue
        status = pod.container_statuses[name]
        # A kubelet may well be retrying the new image.
        if "running" not in (status.get("state") or {}):
            continue
        since = max(state.started_at, started_at(status) or 0)
        due_at = since + pod.spec.get("terminationGracePeriodSeconds", 30) + _PATIENCE_SECONDS[progress[name]]
        is_unnoted = progress[name] is RestartProgress.MAY_BE_EARLIER and name not in restarts
        if due_at <= draft.now or (is_unnoted and not _is_in_history(draft, workload, status)):
            accepted[name] = Restart(container.get("image", ""))
        else:
            draft.wake_at(due_at)
    if not accepted:
        return ()
    patch = {"metadata": {"annotations": {RESTARTS_ANNOTATION: encode_restarts(restarts | accepted, state)}}}
    reason = f"take container {some_of(sorted(accepted))} as updated: its node shows no further restart"
    return (pod_patch(pod, patch, reason, guarded=True),)


def _is_in_history(draft: Draft, workload: Workload, status: Json) -> bool:
    """Whether an earlier update could have asked for the image that the container reports."""
    specs = ((each.template or {}).get("spec") or {} for each in workload.revisions(draft.snapshot))
    containers = (container for spec in specs for container in spec.get("containers") or ())
    return any(
        each.get("name") == status["name"] and reports_image(status, each.get("image") or "") for each in containers
    )
