"""Random histories of an Advanced DaemonSet, while its nodes come, go and are tainted."""

import math
from collections import Counter

from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.actions import Verb
from tests.support.builders import node
from tests.support.daemonsets import (
    ALPHA,
    BETA,
    IN_PLACE,
    NodeWorld,
    daemonset,
    duplicate_of,
    rolling_update,
    taint,
    with_pre_delete_hook,
)
from tests.support.world import uids
from tests.support.world_machine import PASSES, WorkloadMachine, seeded

NAMES = st.sampled_from("abcdef")
LIMITS = st.sampled_from([1, 2, "40%"])
ROLLING = st.one_of(
    st.fixed_dictionaries({"maxUnavailable": LIMITS}),
    st.fixed_dictionaries({"maxSurge": LIMITS}),
    st.fixed_dictionaries({"maxUnavailable": LIMITS}).map(IN_PLACE.__or__),
)


class DaemonSetMachine(WorkloadMachine):
    duplicates = 0

    def eligible(self):
        return {each.name for each in self.world.snapshot.all(Node) if not each.taints}

    def desired(self):
        return len(self.eligible())

    def rolling(self):
        return self.world.workload.spec["updateStrategy"]["rollingUpdate"]

    def limit(self, name):
        written = self.rolling().get(name, 0)
        return math.ceil(int(written[:-1]) * self.desired() / 100) if isinstance(written, str) else written

    def is_serving(self, pod):
        return pod.is_available(self.world.workload.min_ready_seconds, self.world.now)

    def served_nodes(self):
        return {node_of(pod) for pod in self.members() if self.is_serving(pod)} & self.eligible()

    def available(self):
        return len(self.served_nodes())

    def least_available(self):
        # A node that a partition keeps out of the update may be down without using the budget.
        outside = min(self.rolling().get("partition", 0), self.down_before)
        return self.desired() - self.limit("maxUnavailable") - outside

    def room_for_pods(self):
        """A node may have a second pod only under surge, and only so many nodes beside a first one that serves."""
        live = [pod for pod in self.members() if pod.state != LifecycleState.PREPARING_DELETE]
        if not self.limit("maxSurge"):
            return 1 - Counter(map(node_of, self.world.all_pods))[self.newest_node]
        here = [pod for pod in live if node_of(pod) == self.newest_node]
        if len(here) != 2 or self.newest_node not in self.served_before:
            return 2 - len(here)
        crowded = {name for name, count in Counter(map(node_of, live)).items() if count > 1}
        outside = min(self.rolling().get("partition", 0), len(self.crowded_before))
        return self.limit("maxSurge") + outside - len(crowded & self.served_before)

    def one_pass(self, *arguments, **options):
        self.served_before = self.served_nodes()
        self.down_before = self.desired() - len(self.served_before)
        self.crowded_before = {name for name, count in Counter(map(node_of, self.members())).items() if count > 1}
        return super().one_pass(*arguments, **options)

    def observe(self, action):
        if isinstance(action.target, Pod) and action.verb is Verb.CREATE:
            self.newest_node = node_of(action.target)
            assert self.newest_node in self.eligible()

    def lift_holds(self):
        self.world.edit(**rolling_update(partition=0, paused=False))
        for each in self.world.snapshot.all(Node):
            self.world.patch(each, taint(None))

    def is_done(self):
        kept = [pod for pod in self.world.pods if node_of(pod) not in self.eligible()]
        return super().is_done() or (bool(kept) and self.served_nodes() == self.eligible())

    def check_end(self):
        assert sorted(map(node_of, self.world.pods)) == sorted(self.eligible())
        assert self.world.status["updatedNumberScheduled"] == self.desired()

    @rule(partition=st.integers(0, 4), paused=st.booleans(), passes=PASSES)
    def holds_change(self, partition, paused, passes):
        self.world.edit(**rolling_update(partition=partition, paused=paused))
        self.run(passes)

    @rule(passes=PASSES)
    def revision_is_duplicated(self, passes):
        self.duplicates += 1
        newest = self.world.revisions[-1]
        self.world.add(duplicate_of(newest.raw, f"copy{self.duplicates}", newest.number + 1))
        self.run(passes)


class AnyHistory(DaemonSetMachine):
    @initialize(
        version=st.sampled_from([ALPHA, BETA]),
        nodes=st.sampled_from(["a", "abc", "abcde"]),
        rolling=ROLLING,
        min_ready=st.sampled_from([0, 10]),
        burst=st.sampled_from([1, 250]),
        hook=st.sampled_from([None, False, True]),
    )
    def create(self, version, nodes, rolling, min_ready, burst, hook):
        manifest = daemonset(
            version=version, rolling=rolling, minReadySeconds=min_ready, burstReplicas=burst, revisionHistoryLimit=1
        )
        hooked = manifest if hook is None else with_pre_delete_hook(manifest, markPodNotReady=hook)
        self.start(NodeWorld(hooked, nodes=nodes))

    @rule(name=NAMES, passes=PASSES)
    def node_comes_or_goes(self, name, passes):
        world = self.world
        if found := world.node(name):
            # Kubernetes collects the pods of a node that is gone.
            for item in (found, *(pod for pod in world.all_pods if node_of(pod) == name)):
                world.store.remove(item)
        else:
            world.add(node(name))
        self.run(passes)

    @rule(name=NAMES, effect=st.sampled_from([None, "NoSchedule", "NoExecute"]), passes=PASSES)
    def taint_changes(self, name, effect, passes):
        if found := self.world.node(name):
            self.world.patch(found, taint(effect))
        self.run(passes)


class InPlaceHistory(DaemonSetMachine):
    pod_is_lost = None

    @initialize(limit=LIMITS)
    def create(self, limit):
        self.start(NodeWorld(daemonset(rolling={"maxUnavailable": limit, **IN_PLACE}, revisionHistoryLimit=0)))
        self.originals = uids(self.world.all_pods)

    def check_end(self):
        assert uids(self.world.all_pods) == self.originals, "an in-place update replaced a pod"
        super().check_end()


TestAnyHistoryKeepsBudgetsAndSurgeAndConverges = AnyHistory.TestCase
TestAnyHistoryKeepsBudgetsAndSurgeAndConverges.settings = seeded(120)
TestInPlaceUpdatesKeepEveryPod = InPlaceHistory.TestCase
TestInPlaceUpdatesKeepEveryPod.settings = seeded(40)
