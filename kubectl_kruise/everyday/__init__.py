"""What the everyday commands do to a cluster: a guarded change with its warnings, undo, migrate and truncate."""
