"""The CloneSet."""
