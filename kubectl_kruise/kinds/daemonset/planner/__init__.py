"""The planners for Advanced DaemonSets and native ones."""
