"""The course of a rescue, and what pods go without under it. That spans several kinds."""
