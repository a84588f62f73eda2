"""Typed, read-only views of API objects, and the formats that they are written in. API versions end here."""
