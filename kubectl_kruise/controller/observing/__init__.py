"""From the watch to a woken workload: informers fill the cache, and routing says whom a change concerns."""
