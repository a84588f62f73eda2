"""UnitedDeployment: one workload for each subset of the nodes."""
