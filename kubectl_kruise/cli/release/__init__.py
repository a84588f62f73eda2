"""`kubectl kruise release`."""
