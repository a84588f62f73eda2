"""The hold: the one field that keeps a workload's pods on their old template until a release opens a batch."""

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.resources import Json

CONTROL_ANNOTATION = "batchrelease.rollouts.kruise.io/control-info"
# Kruise Rollouts holds a StatefulSet with the largest 16-bit number.
EVERY_ORDINAL = 32767
# The minReadySeconds by which a blue-green release keeps old pods from ever being replaced.
NEVER_AVAILABLE = 2**31 - 2


def rolling_patch(workload: Json, **fields: object) -> Json:
    """The merge patch that sets these fields of the rolling update, wherever this kind and version keep them."""
    is_flat = (workload.get("kind"), workload.get("apiVersion")) == ("CloneSet", "apps.kruise.io/v1alpha1")
    return {"spec": {"updateStrategy": fields if is_flat else {"rollingUpdate": fields}}}


def hold_patch(workload: Json) -> Json:
    """Empty for a kind that no release can hold."""
    match workload.get("apiVersion", "").rpartition("/")[0], workload.get("kind"):
        case "apps", "Deployment":
            return {"spec": {"paused": True}}
        case "apps.kruise.io", "CloneSet":
            return rolling_patch(workload, partition="100%")
        case ("apps" | "apps.kruise.io", "StatefulSet") | ("apps.kruise.io", "DaemonSet"):
            return rolling_patch(workload, partition=EVERY_ORDINAL)
    return {}


def with_hold_kept(live: Json, edited: Json) -> Json:
    """`edited`, held again if it changes the template of a workload that a release controls.

    The batches that are open were opened for the present template, and another must not flow through them.
    """
    is_under_release = (live.get("metadata", {}).get("annotations") or {}).get(CONTROL_ANNOTATION)
    if not is_under_release or (live.get("spec") or {}).get("template") == (edited.get("spec") or {}).get("template"):
        return edited
    held: Json = patched(edited, hold_patch(live))
    return held
