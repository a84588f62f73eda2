"""The Deployment, as far as a release acts on it."""
