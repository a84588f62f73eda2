from kubectl_kruise.model.resources import BATCH_RELEASES, CLONESETS
from tests.faults.scenario import Scenario
from tests.support.manifests import cloneset, new_image
from tests.support.releases import batch_release

IN_PLACE = {"type": "InPlaceIfPossible", "maxUnavailable": 2}


def running(stage):
    stage.create(CLONESETS, cloneset(replicas=2, updateStrategy=IN_PLACE))
    stage.settle()


def release_one_pod(stage):
    stage.patch(CLONESETS, "web", new_image("shop:2", updateStrategy={"partition": "100%"}))
    stage.create(BATCH_RELEASES, batch_release(1, "100%"))


# maxUnavailable would let both pods go at once, so only the batch keeps one of them ready.
SCENARIOS = [
    Scenario(
        name="release-first-batch",
        resources=(BATCH_RELEASES, CLONESETS),
        set_up=running,
        change=release_one_pod,
        least_ready=1,
        most_pods=2,
    )
]
