"""BatchReleases, and the marks that they leave on a workload."""
