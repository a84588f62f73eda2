"""Talks to the API server: kubeconfig, credentials, requests, retries, list and watch."""
