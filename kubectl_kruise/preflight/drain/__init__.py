"""What `kubectl drain` would do."""
