"""`kubectl kruise history`."""
