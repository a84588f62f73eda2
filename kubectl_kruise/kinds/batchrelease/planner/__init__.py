"""The planner of BatchReleases."""
