"""Reads what findings and forecasts rest on, from a cluster or a dump. It makes no write but a dry run."""
