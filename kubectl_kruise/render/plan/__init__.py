"""The review of a whole change: as text, as data, and as a comment on a pull request."""
