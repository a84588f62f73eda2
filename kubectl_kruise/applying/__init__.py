"""How each tool that applies manifests merges one into the live object, worked out with no server."""
