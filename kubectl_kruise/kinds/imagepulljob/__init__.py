"""ImagePullJob: pulls an image onto nodes ahead of time."""
