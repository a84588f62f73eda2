"""`kubectl kruise completion`, and what a shell asks at each Tab."""
