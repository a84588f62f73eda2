"""The planner for CloneSets."""

from kubectl_kruise.kinds.cloneset.planner.passes import plan_cloneset

__all__ = ["plan_cloneset"]
