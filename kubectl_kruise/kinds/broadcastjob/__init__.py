"""BroadcastJob: a pod that runs once on every node."""
