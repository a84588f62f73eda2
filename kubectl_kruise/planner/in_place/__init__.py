"""Updating a pod where it runs: what qualifies, the writes that do it, and when it is over."""
