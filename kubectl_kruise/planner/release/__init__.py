"""The planner of BatchReleases."""

from kubectl_kruise.planner.release.passes import plan_release

__all__ = ["plan_release"]
