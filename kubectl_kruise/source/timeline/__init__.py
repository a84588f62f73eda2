"""Reads what a timeline is told from."""
