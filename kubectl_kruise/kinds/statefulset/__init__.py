"""The Advanced StatefulSet, and the native one that it descends from."""
