"""The planner for CloneSets."""
