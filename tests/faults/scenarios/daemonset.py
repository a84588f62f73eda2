from functools import partial

from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, REVISIONS
from tests.faults.scenario import Scenario
from tests.support.daemonsets import IN_PLACE, daemonset, duplicate_of
from tests.support.manifests import new_image
from tests.support.watching import is_staying

# Two of the sandbox's three nodes are enough to show a budget.
TWO_NODES = {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["node-3"]}]}
AFFINITY = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TWO_NODES]}}}

scenario = partial(Scenario, resources=(ADVANCED_DAEMONSETS,))


def create(stage, rolling=None):
    stage.create(ADVANCED_DAEMONSETS, daemonset(rolling=rolling, pod={"affinity": AFFINITY}))


def running(**rolling):
    def set_up(stage):
        create(stage, rolling)
        stage.settle()

    return set_up


def roll(stage):
    stage.patch(ADVANCED_DAEMONSETS, "agent", new_image("shop:2"))


def duplicate_revision(stage):
    [revision] = stage.list(REVISIONS)
    stage.create(REVISIONS, duplicate_of(revision, "theirs", 2))


def stays(old, new):
    return not is_staying(new) and "was deleted"


SCENARIOS = [
    scenario(name="daemonset start", set_up=lambda stage: None, change=create, least_ready=0, most_pods=2),
    scenario(name="daemonset recreation", set_up=running(), change=roll, least_ready=1, most_pods=2),
    scenario(name="daemonset surge", set_up=running(maxSurge=1), change=roll, least_ready=2, most_pods=3),
    scenario(
        name="daemonset in place", set_up=running(**IN_PLACE), change=roll, least_ready=1, most_pods=2, pod_rule=stays
    ),
    scenario(
        name="daemonset merge", set_up=running(), change=duplicate_revision, least_ready=2, most_pods=2, pod_rule=stays
    ),
]
