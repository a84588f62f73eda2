"""PodUnavailableBudget. Its view is in `model/`, since the planners obey it."""
