"""The BatchRelease, and the marks that it leaves on a workload."""
