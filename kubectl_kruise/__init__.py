"""A kubectl plugin and local controller for OpenKruise workloads."""

__version__ = "0.2.0"
