"""A rescue: its patches, its record, and what pods go without meanwhile."""
