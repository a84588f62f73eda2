"""`kubectl kruise preflight` and its checks."""
