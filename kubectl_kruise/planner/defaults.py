"""Spec defaults that a workload lacks when no webhook has admitted it, and that kruise-manager relies on."""

from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft

# The subject of the step.
WRITE_DEFAULTS = "write defaults"


def write_defaults(draft: Draft, workload: Workload, missing: Json) -> None:
    """We do not need them ourselves, so a refusal holds nothing up."""
    if missing:
        reason = f"write the defaults that kruise-manager cannot do without: {', '.join(missing)}"
        step = Step(WRITE_DEFAULTS, (merge_patch(workload, {"spec": missing}, reason),))
        if draft.is_refused(step):
            draft.warn(f"could not {reason}")
        else:
            draft.add(step)
