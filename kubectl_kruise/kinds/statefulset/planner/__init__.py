"""The planner for StatefulSets, Advanced and native."""
