"""Situations, each with exactly the findings that it must give. They are examined ten minutes later unless `after`."""

# Each module registers its stories as it is imported.
from tests.diagnose.stories import (
    admission_stories,
    budget_stories,
    control_stories,
    hold_stories,
    ownership_stories,
    pod_stories,
    pvc_stories,
    release_stories,
    revision_stories,
    statefulset_stories,
    terminating_stories,
)
from tests.diagnose.stories.setups import STORIES

__all__ = [
    "STORIES",
    "admission_stories",
    "budget_stories",
    "control_stories",
    "hold_stories",
    "ownership_stories",
    "pod_stories",
    "pvc_stories",
    "release_stories",
    "revision_stories",
    "statefulset_stories",
    "terminating_stories",
]
