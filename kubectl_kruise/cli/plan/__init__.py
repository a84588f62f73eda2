"""`kubectl kruise plan`."""
