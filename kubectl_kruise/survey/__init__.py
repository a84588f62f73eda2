"""Reads from a cluster what findings and forecasts rest on. It makes no write but a dry run."""
