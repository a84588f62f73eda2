"""What is read from files and written to them: manifests, dumps and their masks."""
