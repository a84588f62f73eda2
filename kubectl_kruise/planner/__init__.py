"""Decides what to write and what to wait for. Pure: no I/O, no clock and no randomness of its own."""
