"""`kubectl kruise reconcile`."""
