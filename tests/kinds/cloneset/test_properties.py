"""What must hold for a CloneSet through random edits, mishaps and restarts."""

import math

from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from kubectl_kruise.kinds.cloneset.view import instance_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.planner.actions import Verb
from tests.support import builders
from tests.support.manifests import DATA_PVC, cloneset
from tests.support.world import World, uids
from tests.support.world_machine import HOOK_LABELS, PASSES, PICKS, WorkloadMachine, seeded

PVCS = [DATA_PVC, DATA_PVC | {"metadata": {"name": "logs"}}]
BUDGETS = st.sampled_from([(1, 0), (2, 0), ("30%", 0), (0, 1), (1, 1), (0, "50%"), ("30%", 2)])
HOOKS = st.dictionaries(st.sampled_from(sorted(HOOK_LABELS)), st.booleans())
GATES = st.sets(st.sampled_from(["CloneSetPartitionRollback", "PreparingUpdateAsUpdate", "CloneSetShortHash"]))
EXCLUDE_LABEL = "apps.kruise.io/cloneset-scaling-exclude-preparing-delete"


def lifecycle(hooks):
    return {
        name: {"labelsHandler": {HOOK_LABELS[name]: "true"}, "markPodNotReady": marks} for name, marks in hooks.items()
    }


def scaled(value, total, rounding):
    return rounding(int(value[:-1]) * total / 100) if isinstance(value, str) else value


class CloneSetMachine(WorkloadMachine):
    def __init__(self):
        super().__init__()
        # The UIDs of the pods that the planner set out to delete, and the last pod to have each PVC.
        self.retired = set()
        self.last_pod = {}

    def spec(self, section):
        return self.world.workload.spec.get(section) or {}

    def surge(self):
        strategy = self.spec("updateStrategy")
        return 0 if strategy.get("paused") else scaled(strategy["maxSurge"], self.desired(), math.ceil)

    def least_available(self):
        rounding = math.floor if self.surge() else math.ceil
        return self.desired() - scaled(self.spec("updateStrategy")["maxUnavailable"], self.desired(), rounding)

    def room_for_pods(self):
        excludes = self.world.workload.labels.get(EXCLUDE_LABEL) == "true"
        counted = [pod for pod in self.members() if not (excludes and pod.state == LifecycleState.PREPARING_DELETE)]
        return self.desired() + self.surge() - len(counted)

    def observe(self, action):
        if isinstance(action.target, Pod) and action.verb is Verb.DELETE:
            self.retired.add(action.target.uid)
        for pod in self.world.all_pods:
            if pod.name.startswith("web-"):
                self.last_pod.update(dict.fromkeys(pod.pvc_names, pod.uid))

    def may_lose(self, pvc):
        mounting = self.world.snapshot.pods_mounting(pvc)
        now = self.world.get(pvc)
        is_handed_over = now is not None and not now.is_deleting
        if self.spec("scaleStrategy").get("disablePVCReuse"):
            if is_handed_over:
                return uids(mounting) <= {now.controller_uid} and not uids(mounting) & uids(self.world.pods)
            if not mounting:
                return True
        # A controller that was killed between the marks and the deletion had decided to retire that pod too.
        last = self.last_pod.get(pvc.name)
        is_retired = last in self.retired or last == pvc.retired_with
        return is_retired and not is_handed_over and all(pod.uid == last and pod.is_deleting for pod in mounting)

    def lift_holds(self):
        # Broken pods can use up the scale limit while missing ones use up the update budget, as under kruise-manager.
        self.world.edit(updateStrategy={"paused": False, "partition": 0}, scaleStrategy={"maxUnavailable": None})

    def check_end(self):
        world = self.world
        live = {pvc.name for pvc in world.pvcs if not pvc.is_deleting}
        assert all(set(pod.pvc_names) <= live for pod in world.pods), "a PVC is lost: a running pod lacks it"
        assert not any(pvc.retired_with for pvc in world.pvcs), "a retirement is left unfinished"
        if self.spec("scaleStrategy").get("disablePVCReuse"):
            assert {instance_of(pvc) for pvc in world.pvcs} <= {instance_of(pod) for pod in world.pods}
        assert world.status["currentRevision"] == world.status["updateRevision"]
        assert len(world.revisions) <= 2

    @rule(
        partition=st.sampled_from([0, 1, 2, "50%", "100%"]), paused=st.sampled_from([False, False, True]), passes=PASSES
    )
    def holds_change(self, partition, paused, passes):
        self.world.edit(updateStrategy={"partition": partition, "paused": paused})
        self.run(passes)

    def begin(self, replicas, strategy, budget, hooks, gates, labels=None, **spec):
        strategy |= {"maxUnavailable": budget[0], "maxSurge": budget[1]}
        spec |= {"updateStrategy": strategy, "lifecycle": lifecycle(hooks), "revisionHistoryLimit": 1}
        manifest = cloneset(replicas=replicas, volumeClaimTemplates=PVCS, **spec)
        self.start(World(builders.patched(manifest, metadata={"labels": labels}), gates=gates))


class AnyHistory(CloneSetMachine):
    @initialize(
        replicas=st.integers(1, 5),
        policy=st.sampled_from(["ReCreate", "InPlaceIfPossible"]),
        budget=BUDGETS,
        hooks=HOOKS,
        gates=GATES,
        options=st.tuples(*[st.booleans()] * 5),
    )
    def create(self, replicas, policy, budget, hooks, gates, options):
        no_reuse, waits, has_grace, excludes, is_limited = options
        self.begin(
            replicas,
            {"type": policy, "inPlaceUpdateStrategy": {"gracePeriodSeconds": 10 * has_grace}},
            budget,
            hooks,
            gates,
            labels={EXCLUDE_LABEL: str(excludes).lower()},
            minReadySeconds=5 * waits,
            progressDeadlineSeconds=600,
            scaleStrategy={"disablePVCReuse": no_reuse, "maxUnavailable": 2 if is_limited else None},
        )

    @rule(replicas=st.integers(0, 6), passes=PASSES)
    def replicas_change(self, replicas, passes):
        self.world.edit(replicas=replicas)
        self.run(passes)

    @rule(budget=BUDGETS, no_reuse=st.booleans(), passes=PASSES)
    def strategy_changes(self, budget, no_reuse, passes):
        strategy = {"maxUnavailable": budget[0], "maxSurge": budget[1]}
        self.world.edit(updateStrategy=strategy, scaleStrategy={"disablePVCReuse": no_reuse})
        self.run(passes)

    @rule(account=st.sampled_from([None, "a", "b"]), passes=PASSES)
    def template_changes_beyond_images(self, account, passes):
        self.world.edit(template={"spec": {"serviceAccountName": account}})
        self.run(passes)

    @rule(number=PICKS, by_name=st.booleans(), passes=PASSES)
    def pod_is_marked(self, number, by_name, passes):
        for pod in self.pick(number):
            if by_name:
                self.world.edit(scaleStrategy={"podsToDelete": [pod.name]})
            else:
                self.world.label(pod, {SPECIFIED_DELETE_LABEL: "true"})
        self.run(passes)

    @rule(number=PICKS, passes=PASSES)
    def pod_is_relabelled(self, number, passes):
        for pod in self.pick(number):
            self.world.label(pod, {"app": "debug"})
        self.run(passes)

    @rule(number=PICKS, passes=PASSES)
    def another_pod_mounts_a_pvc(self, number, passes):
        for pvc in self.pick(number, self.world.pvcs):
            self.world.add(
                builders.pod(f"backup-{len(self.world.store.gone)}-{len(self.world.all_pods)}", mounts=[pvc.name])
            )
        self.run(passes)

    @rule(passes=PASSES)
    def lingering_pods_go(self, passes):
        self.clear_lingering_pods()
        self.run(passes)


class InPlaceHistory(CloneSetMachine):
    """Only images and metadata change, and nobody deletes a pod."""

    pod_is_lost = None

    @initialize(
        replicas=st.integers(1, 5),
        policy=st.sampled_from(["InPlaceOnly", "InPlaceIfPossible"]),
        unavailable=st.sampled_from([1, 2, "50%"]),
        hooks=HOOKS,
        gates=GATES,
        grace=st.sampled_from([0, 10]),
    )
    def create(self, replicas, policy, unavailable, hooks, gates, grace):
        strategy = {"type": policy, "inPlaceUpdateStrategy": {"gracePeriodSeconds": grace}}
        self.begin(replicas, strategy, (unavailable, 0), hooks, gates)
        self.originals = uids(self.world.all_pods + self.world.pvcs)

    @rule(colour=st.sampled_from([None, "blue", "green"]), passes=PASSES)
    def metadata_changes(self, colour, passes):
        self.world.edit(template={"metadata": {"labels": {"colour": colour}}})
        self.run(passes)

    def check_end(self):
        world = self.world
        assert uids(world.all_pods + world.pvcs) == self.originals, "an in-place update replaced something"
        colour = world.workload.template["metadata"]["labels"].get("colour")
        assert {pod.labels.get("colour") for pod in world.pods} == {colour}
        super().check_end()


TestAnyHistoryKeepsBudgetsAndPVCsAndConverges = AnyHistory.TestCase
TestAnyHistoryKeepsBudgetsAndPVCsAndConverges.settings = seeded(120)
TestInPlaceUpdatesKeepEveryPodAndPVC = InPlaceHistory.TestCase
TestInPlaceUpdatesKeepEveryPodAndPVC.settings = seeded(50)
