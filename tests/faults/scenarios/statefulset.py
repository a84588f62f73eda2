from functools import partial

from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS
from tests.faults.scenario import Scenario, pvcs_of_departed_pods
from tests.support.manifests import new_image
from tests.support.statefulsets import retention, statefulset

scenario = partial(Scenario, resources=(ADVANCED_STATEFULSETS,))


def start_with(**options):
    def set_up(stage):
        stage.create(ADVANCED_STATEFULSETS, statefulset(pvcs=True, **options))
        stage.settle()

    return set_up


def edit(patch):
    return lambda stage: stage.patch(ADVANCED_STATEFULSETS, "db", patch)


SCENARIOS = [
    scenario(
        name="ordered-start",
        set_up=start_with(replicas=0),
        change=edit({"spec": {"replicas": 2}}),
        least_ready=0,
        most_pods=2,
    ),
    scenario(
        name="ordered-recreation",
        set_up=start_with(replicas=2),
        change=edit(new_image("shop:2")),
        least_ready=1,
        most_pods=2,
    ),
    scenario(
        name="in-place-to-a-partition",
        set_up=start_with(replicas=2, rolling={"podUpdatePolicy": "InPlaceIfPossible", "partition": 1}),
        change=edit(new_image("shop:2")),
        least_ready=1,
        most_pods=2,
    ),
    scenario(
        name="scale-in-under-retain",
        set_up=start_with(replicas=2),
        change=edit({"spec": {"replicas": 1}}),
        least_ready=1,
        most_pods=2,
    ),
    scenario(
        name="scale-in-under-delete",
        set_up=start_with(replicas=2),
        change=edit({"spec": {"replicas": 1, **retention(deleted="Delete", scaled="Delete")}}),
        least_ready=1,
        most_pods=2,
        pvcs_that_may_go=pvcs_of_departed_pods,
    ),
]
