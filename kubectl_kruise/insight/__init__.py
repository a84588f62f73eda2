"""Findings and forecasts, as data."""
