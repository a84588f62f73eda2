"""`kubectl kruise rescue`."""
