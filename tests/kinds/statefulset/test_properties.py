"""What must hold for an Advanced StatefulSet through random edits, mishaps and restarts."""

from itertools import count, islice

from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.actions import Verb
from tests.support import builders
from tests.support.manifests import DATA_PVC
from tests.support.statefulsets import RETENTION, retention, rolling_update, statefulset
from tests.support.world import World, names, uids
from tests.support.world_machine import HOOK_LABELS, PASSES, PICKS, WorkloadMachine, seeded

PVCS = [DATA_PVC, DATA_PVC | {"metadata": {"name": "logs"}}]
HOOKS = st.dictionaries(st.sampled_from(sorted(HOOK_LABELS)), st.booleans())
# The rollingUpdate fields that need Parallel, or None for OrderedReady.
MANAGEMENT = st.sampled_from(
    [None, None, {}, {"maxUnavailable": 2}, {"maxUnavailable": "50%", "unorderedUpdate": {}}, {"unorderedUpdate": {}}]
)
POLICY = st.sampled_from(["Retain", "Delete"])


def ordinal(item):
    return int(item.name.rpartition("-")[2])


class StatefulSetMachine(WorkloadMachine):
    def begin(self, replicas, management, rolling, hooks, **spec):
        lifecycle = {
            name: {"labelsHandler": {HOOK_LABELS[name]: "true"}, "markPodNotReady": marks}
            for name, marks in hooks.items()
        }
        spec |= {"lifecycle": lifecycle, "revisionHistoryLimit": 1, "volumeClaimTemplates": PVCS}
        rolling |= management or {}
        manifest = statefulset(replicas=replicas, parallel=management is not None, rolling=rolling, **spec)
        # The PVCs that have existed, less those that the policy allowed to go.
        self.protected = set()
        self.is_parallel = management is not None
        self.start(World(manifest, gates=RETENTION))

    @property
    def spec(self):
        return self.world.workload.spec

    def slots(self):
        free = (each for each in count() if each not in self.spec.get("reserveOrdinals", ()))
        return list(islice(free, self.desired()))

    def members(self):
        return [pod for pod in super().members() if ordinal(pod) in self.slots()]

    def least_available(self):
        limit = self.spec["updateStrategy"]["rollingUpdate"].get("maxUnavailable", 1)
        return self.desired() - (max(self.desired() // 2, 1) if limit == "50%" else limit)

    def room_for_pods(self):
        return self.desired() - len(self.members())

    def policy(self, name):
        return self.spec.get("persistentVolumeClaimRetentionPolicy", {}).get(name, "Retain")

    def may_lose(self, pvc):
        now = self.world.get(pvc)
        if now is None or now.is_deleting:
            return False
        added = {ref["uid"] for ref in now.owners} - {ref["uid"] for ref in pvc.owners}
        if added == {self.world.workload.uid}:
            return self.policy("whenDeleted") == "Delete"
        is_given_up = self.policy("whenScaled") == "Delete" and ordinal(pvc) not in self.slots()
        return is_given_up and uids(self.world.snapshot.pods_mounting(pvc)) == added

    def check_write(self, plan, action, available_before):
        target = action.target
        if isinstance(target, PVC) and action.verb is Verb.PATCH:
            before = {ref["uid"] for ref in target.owners}
            if {ref["uid"] for ref in action.patch["metadata"]["ownerReferences"] or ()} <= before:
                return
            assert target.name in action.reason
        super().check_write(plan, action, available_before)

    def observe(self, action):
        target = action.target
        if isinstance(target, PVC) and action.verb is Verb.CREATE:
            self.protected.add(self.world.snapshot.get(PVC, target.namespace, target.name).uid)
        elif isinstance(target, PVC) and self.policy("whenScaled") == "Delete" and ordinal(target) not in self.slots():
            self.protected.discard(target.uid)
        elif isinstance(target, Pod) and action.verb is Verb.CREATE:
            assert ordinal(target) in self.slots(), "a pod outside the slots"
            lower = [pod for pod in self.members() if ordinal(pod) < ordinal(target) and pod.is_serving]
            is_in_turn = len(lower) == self.slots().index(ordinal(target))
            assert is_in_turn or self.is_parallel or self.is_reacting, "a pod out of turn"

    def one_pass(self, killed_after=None, order=0, reaction="all"):
        world = self.world
        self.is_reacting = reaction == "between"
        # The API server would refuse a second pod of a name, so it is the attempt that must be ruled out.
        wanted = [each.target for each in world.plan().actions if each.verb is Verb.CREATE]
        pods = [pod for pod in world.all_pods + wanted if isinstance(pod, Pod) and pod.name.startswith("db-")]
        assert len({ordinal(pod) for pod in pods}) == len(pods), "two pods for one ordinal"
        plan = super().one_pass(killed_after, order, reaction)
        assert self.protected <= uids(pvc for pvc in world.pvcs if not pvc.is_deleting), "a PVC is lost"
        return plan

    def lift_holds(self):
        self.world.edit(**rolling_update(paused=False, partition=0))

    def clear_lingering_pods(self):
        world = self.world
        for pod in world.all_pods:
            if pod not in WorkloadMachine.members(self) and world.delete(pod) and world.get(pod):
                world.set_finalizers(pod)

    def heal(self):
        """As under kruise-manager, a broken pod may block the rest until somebody deletes it."""
        super().heal()
        for _ in range(8):
            self.run_until_quiet(with_hooks=True)
            broken = [pod for pod in self.world.all_pods if not pod.is_ready]
            if not broken:
                return
            for pod in broken:
                self.world.delete(pod)

    def check_end(self):
        world = self.world
        assert names(world.pods) == [f"db-{each}" for each in self.slots()]
        live = {pvc.name for pvc in world.pvcs if not pvc.is_deleting}
        assert all(set(pod.pvc_names) <= live for pod in world.pods), "a running pod lacks its PVC"
        assert world.status["currentRevision"] == world.status["updateRevision"]
        assert len(world.revisions) <= 2
        if self.policy("whenDeleted") == "Retain":
            world.delete(world.workload)
            world.react()
            assert live == {pvc.name for pvc in world.pvcs if not pvc.is_deleting}, "lost with the set"

    @rule(partition=st.sampled_from([0, 1, 2, 9]), paused=st.sampled_from([False, False, True]), passes=PASSES)
    def holds_change(self, partition, paused, passes):
        self.world.edit(**rolling_update(partition=partition, paused=paused))
        self.run(passes)


class AnyHistory(StatefulSetMachine):
    @initialize(
        replicas=st.integers(1, 4),
        management=MANAGEMENT,
        policy=st.sampled_from(["ReCreate", "InPlaceIfPossible"]),
        hooks=HOOKS,
        scaled=POLICY,
        options=st.tuples(*[st.booleans()] * 3),
    )
    def create(self, replicas, management, policy, hooks, scaled, options):
        waits, has_grace, is_limited = options
        rolling = {"podUpdatePolicy": policy, "minReadySeconds": 5 * waits}
        rolling["inPlaceUpdateStrategy"] = {"gracePeriodSeconds": 10 * has_grace}
        limit = {"maxUnavailable": 1} if is_limited else {}
        self.begin(replicas, management, rolling, hooks, scaleStrategy=limit, **retention(scaled=scaled))

    @rule(replicas=st.integers(0, 5), reserved=st.lists(st.integers(0, 3), max_size=2), passes=PASSES)
    def slots_change(self, replicas, reserved, passes):
        self.world.edit(replicas=replicas, reserveOrdinals=reserved)
        self.run(passes)

    @rule(deleted=POLICY, scaled=POLICY, passes=PASSES)
    def retention_changes(self, deleted, scaled, passes):
        self.world.edit(**retention(deleted=deleted, scaled=scaled))
        self.run(passes)

    @rule(account=st.sampled_from([None, "a"]), passes=PASSES)
    def template_needs_new_pods(self, account, passes):
        self.world.edit(template={"spec": {"serviceAccountName": account}})
        self.run(passes)

    @rule(number=PICKS, label=st.sampled_from([SPECIFIED_DELETE_LABEL, "app"]), passes=PASSES)
    def pod_is_marked_or_set_aside(self, number, label, passes):
        for pod in self.pick(number):
            self.world.label(pod, {label: "true"})
        self.run(passes)

    @rule(number=PICKS, passes=PASSES)
    def a_backup_mounts_a_pvc(self, number, passes):
        for pvc in self.pick(number, self.world.pvcs):
            self.world.add(builders.pod(f"backup-{pvc.resource_version}-{len(self.world.all_pods)}", mounts=[pvc.name]))
        self.run(passes)

    @rule(passes=PASSES)
    def strays_are_cleared(self, passes):
        self.clear_lingering_pods()
        self.run(passes)


class InPlaceHistory(StatefulSetMachine):
    """Only images change, and nobody deletes a pod until the end."""

    pod_is_lost = None

    @initialize(
        replicas=st.integers(1, 4),
        management=MANAGEMENT,
        policy=st.sampled_from(["InPlaceOnly", "InPlaceIfPossible"]),
        hooks=HOOKS,
    )
    def create(self, replicas, management, policy, hooks):
        self.begin(replicas, management, {"podUpdatePolicy": policy}, hooks)

    def observe(self, action):
        assert not (action.verb is Verb.DELETE and isinstance(action.target, Pod)), "an in-place update deleted a pod"
        super().observe(action)


TestAnyHistoryKeepsOrdinalsBudgetsAndPVCsAndConverges = AnyHistory.TestCase
TestAnyHistoryKeepsOrdinalsBudgetsAndPVCsAndConverges.settings = seeded(100)
TestInPlaceUpdatesDeleteNoPod = InPlaceHistory.TestCase
TestInPlaceUpdatesDeleteNoPod.settings = seeded(30)
