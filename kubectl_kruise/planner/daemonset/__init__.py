"""The planners for Advanced DaemonSets and native ones."""

from kubectl_kruise.planner.daemonset.native import observe_daemonset
from kubectl_kruise.planner.daemonset.passes import plan_daemonset

__all__ = ["observe_daemonset", "plan_daemonset"]
