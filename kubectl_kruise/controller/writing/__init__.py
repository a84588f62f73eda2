"""From a plan to the API server."""
