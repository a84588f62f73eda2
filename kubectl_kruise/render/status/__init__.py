"""What `status` shows: a screen, a live frame, a log of changes, or JSON."""
