"""Typed, read-only views of the API objects that every kind deals with."""
