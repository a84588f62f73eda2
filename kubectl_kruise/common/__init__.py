"""Errors, text, times, patches and hashes: what every layer uses, and what knows no kind of object."""
