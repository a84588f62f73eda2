"""The planners for Advanced DaemonSets and native ones."""

from kubectl_kruise.kinds.daemonset.planner.native import observe_daemonset
from kubectl_kruise.kinds.daemonset.planner.passes import plan_daemonset

__all__ = ["observe_daemonset", "plan_daemonset"]
