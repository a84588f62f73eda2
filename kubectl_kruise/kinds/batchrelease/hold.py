"""The hold: the one field that keeps a workload's pods on their old template until a release opens a batch."""

from kubectl_kruise.common.patches import patched
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.resources import Json

CONTROL_ANNOTATION = "batchrelease.rollouts.kruise.io/control-info"
# Kruise Rollouts holds a StatefulSet with the largest 16-bit number.
EVERY_ORDINAL = 32767
# The minReadySeconds by which a blue-green release keeps old pods from ever being replaced.
NEVER_AVAILABLE = 2**31 - 2


def hold_patch(workload: Json) -> Json:
    """For an object of any kind. Empty if no release can hold it."""
    resource = KINDS.resource_of(workload)
    return KINDS[resource].view(workload).hold_patch if resource else {}


def with_hold_kept(live: Json, edited: Json) -> Json:
    """`edited`, held again if it changes the template of a workload that a release controls.

    The batches that are open were opened for the present template, and another must not flow through them.
    """
    is_under_release = (live.get("metadata", {}).get("annotations") or {}).get(CONTROL_ANNOTATION)
    if not is_under_release or (live.get("spec") or {}).get("template") == (edited.get("spec") or {}).get("template"):
        return edited
    held: Json = patched(edited, hold_patch(live))
    return held
