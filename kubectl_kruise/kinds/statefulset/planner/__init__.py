"""The planner for StatefulSets, Advanced and native."""

from kubectl_kruise.kinds.statefulset.planner.passes import observe_statefulset, plan_statefulset

__all__ = ["observe_statefulset", "plan_statefulset"]
