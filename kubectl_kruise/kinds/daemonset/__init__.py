"""The Advanced DaemonSet, and the native one that it descends from."""
