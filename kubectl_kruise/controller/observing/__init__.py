"""From the watch to a woken workload: feeds fill the cache, and routing says whom a change concerns."""
