"""What another version of kruise-manager, or other feature gates, would do to the objects of today."""
