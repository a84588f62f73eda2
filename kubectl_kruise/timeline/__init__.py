"""The story of a workload or a pod, from what a snapshot still holds of it."""
