"""Reads what each preflight check needs."""
