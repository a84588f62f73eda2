"""`kubectl kruise dump`, and `-f DUMP` on other commands."""
