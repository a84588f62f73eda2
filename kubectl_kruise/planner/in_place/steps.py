"""Takes one chosen pod to its target revision in place, by way of the inPlaceUpdate hook."""

from dataclasses import replace

from kubectl_kruise.model.in_place_record import InPlaceChange
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Step
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.batches import merged_metadata
from kubectl_kruise.planner.in_place.update import start_update
from kubectl_kruise.planner.lifecycle import before_in_place, state_metadata


def in_place_step(
    draft: Draft,
    workload: Workload,
    pod: Pod,
    target: Revision,
    change: InPlaceChange,
    *,
    grace_seconds: int = 0,
    tracks_state: bool = True,
) -> Step | None:
    """None while the hook has the pod."""
    subject, condition = f"update {pod}", workload.update_failure_condition
    for_hook = before_in_place(pod, workload.lifecycle, f"due for {change.revision}", draft.now)
    if for_hook is not None:
        return Step(subject, for_hook, failure_condition=condition) if for_hook else None
    metadata: Json = {"labels": workload.revision_labels(target, draft.manager)}
    if tracks_state:
        metadata = merged_metadata(metadata, state_metadata(LifecycleState.UPDATING, draft.now))
    actions = start_update(pod, replace(change, grace_seconds=grace_seconds), metadata, draft.context)
    return Step(subject, actions, event="UpdatePodInPlace", failure_condition=condition)
