"""A kubectl plugin and local controller for OpenKruise workloads."""

__version__ = "0.1.0"
