"""Why one pod is not serving, from its statuses and events. `classify.cause_of` is the way in."""
