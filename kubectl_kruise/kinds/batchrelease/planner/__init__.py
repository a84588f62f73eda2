"""The planner of BatchReleases."""

from kubectl_kruise.kinds.batchrelease.planner.passes import plan_release

__all__ = ["plan_release"]
