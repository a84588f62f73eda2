"""The planner for CloneSets."""

from kubectl_kruise.planner.cloneset.passes import plan_cloneset

__all__ = ["plan_cloneset"]
