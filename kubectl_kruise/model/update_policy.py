"""Whether a pod is updated where it runs, or replaced."""

from enum import Enum

from kubectl_kruise.model.fields import Fields


class UpdatePolicy(Enum):
    RECREATE = "ReCreate"
    IN_PLACE_IF_POSSIBLE = "InPlaceIfPossible"
    IN_PLACE_ONLY = "InPlaceOnly"


POLICIES = tuple(policy.value for policy in UpdatePolicy)

# Pulling images ahead changes when an update is done, never what it does, so these are accepted and not acted on.
_PRE_DOWNLOAD_FIELDS = (
    "imagePreDownloadParallelism",
    "imagePreDownloadTimeoutSeconds",
    "imagePreDownloadMinUpdatedReadyPods",
)


def read_grace_seconds(rolling: Fields) -> int:
    fields = rolling.section("inPlaceUpdateStrategy", known=("gracePeriodSeconds", *_PRE_DOWNLOAD_FIELDS))
    return fields.count("gracePeriodSeconds")
