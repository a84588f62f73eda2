"""Carries plans out: cache, event routing, work queue, leases and writes."""
