"""Random histories for any workload kind, and the promises that must hold through them.

A kind subclasses `WorkloadMachine`: it calls `start` from an `@initialize` rule, adds rules for its own fields, and
states its limits without asking the planner.
"""

import os
import sys
from itertools import islice

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from kubectl_kruise.model.images import qualified
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.actions import Verb
from tests.support.manifests import new_image
from tests.support.world import reasons

HOOK_LABELS = {name: f"example.com/{name}" for name in ("preNormal", "inPlaceUpdate", "preDelete")}
IMAGES = ("shop:1", "shop:2", "shop:3", "shop:never-ready", "shop:unpullable")
PICKS = st.integers(0, 11)
# For each pass: after how many writes the controller is killed, how its steps interleave, and how far the cluster
# gets to react.
PASSES = st.lists(
    st.tuples(st.none() | st.integers(0, 6), PICKS, st.sampled_from(["all", "all", "some", "none", "between"])),
    max_size=4,
)


def seeded(examples):
    """Settings for a quick, repeatable run.

    KUBECTL_KRUISE_EXPLORE=20 tries twenty times as many examples, and KUBECTL_KRUISE_SHRINK=1 shortens a failing one.
    """
    return settings(
        max_examples=examples * int(os.environ.get("KUBECTL_KRUISE_EXPLORE", 1)),
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        phases=[Phase.generate, *([Phase.shrink] if "KUBECTL_KRUISE_SHRINK" in os.environ else [])],
        suppress_health_check=list(HealthCheck),
    )


def obey_hooks(world):
    """Do what the owners of the hooks would. True if they had anything to do."""
    before = [pod.resource_version for pod in world.pods]
    for pod in world.pods:
        released = {LifecycleState.PREPARING_UPDATE: "inPlaceUpdate", LifecycleState.PREPARING_DELETE: "preDelete"}.get(
            pod.state
        )
        if released:
            world.label(pod, {HOOK_LABELS[released]: None})
        elif pod.state != LifecycleState.UPDATING:
            world.label(pod, dict.fromkeys(HOOK_LABELS.values(), "true"))
    return before != [pod.resource_version for pod in world.pods]


class WorkloadMachine(RuleBasedStateMachine):
    world = None

    def least_available(self):
        """No write may take the number of available pods below this."""
        raise NotImplementedError

    def room_for_pods(self):
        """How many more pods may be created. Negative once there are too many."""
        raise NotImplementedError

    def may_lose(self, pvc):
        """Whether the kind's rules let the planner delete this PVC now, or hand it to a pod."""
        raise NotImplementedError

    def desired(self):
        return self.world.workload.spec["replicas"]

    def lift_holds(self):
        """Undo whatever in the spec keeps a rollout from finishing."""
        raise NotImplementedError

    def observe(self, action):
        """Called ahead of the checks, with each write that was made."""

    def check_end(self):
        """Further checks on the settled world."""

    def start(self, world):
        self.world = world
        self.run_until_quiet(with_hooks=True)

    def members(self):
        return [pod for pod in self.world.pods if self.world.workload.selector.matches(pod.labels)]

    def available(self):
        min_ready = self.world.workload.min_ready_seconds
        return sum(pod.is_available(min_ready, self.world.now) for pod in self.members())

    def pick(self, number, pods=None):
        pods = self.world.pods if pods is None else pods
        return [pods[number % len(pods)]] if pods else []

    def one_pass(self, killed_after=None, order=0, reaction="all"):
        world = self.world
        plan = world.plan()
        assert plan.invalid is None
        available = self.available()
        for outcome in islice(world.writes(plan, lambda running: order % running), killed_after):
            if outcome.error is None:
                self.observe(outcome.action)
                self.check_write(plan, outcome.action, available)
            elif reaction != "between":
                assert str(outcome.error) == "denied by policy", "a plan got in its own way"
            if reaction == "between":
                world.react()
            available = self.available()
        if killed_after is not None:
            world.restart()
        if reaction != "none":
            world.react(lambda item: reaction != "some" or (int(item.resource_version) + order) % 2)
        return plan

    def check_write(self, plan, action, available_before):
        available, target = self.available(), action.target
        assert available >= min(available_before, self.least_available()), f"below the budget: {action.reason}"
        if isinstance(target, Pod) and action.verb is Verb.CREATE:
            assert self.room_for_pods() >= 0, f"above the surge: {action.reason}"
        changes_owner = "ownerReferences" in (action.patch or {}).get("metadata", {})
        if isinstance(target, PVC) and (action.verb is Verb.DELETE or changes_owner):
            assert self.may_lose(target), f"a PVC is lost: {action.reason}"
            assert plan.needs_fresh_read, f"a PVC goes on the word of a cache: {action.reason}"

    def run(self, passes):
        for each in passes:
            self.one_pass(*each)

    def run_until_quiet(self, *, with_hooks):
        world = self.world
        world.react()
        for _ in range(300):
            plan = self.one_pass()
            if plan.actions or (with_hooks and obey_hooks(world)):
                world.react()
                continue
            if plan.wake_at is None:
                return plan
            assert plan.wake_at > world.now, "never rests: its timer has passed already"
            world.advance(plan.wake_at - world.now)
        raise AssertionError(f"never rests: {[action.reason for action in plan.actions]}")

    @rule(passes=PASSES, seconds=st.sampled_from([0, 3, 60]))
    def time_passes(self, passes, seconds):
        self.world.advance(seconds)
        self.run(passes)

    @rule(with_hooks=st.booleans())
    def rests(self, with_hooks):
        plan = self.run_until_quiet(with_hooks=with_hooks)
        assert plan.waits or self.is_done(), "stalled without saying why"

    @rule(image=st.sampled_from(IMAGES), passes=PASSES)
    def image_changes(self, image, passes):
        self.world.edit(new_image(image))
        self.run(passes)

    @rule(number=PICKS, mishap=st.sampled_from(["delete", "hang", "fail"]), passes=PASSES)
    def pod_is_lost(self, number, mishap, passes):
        for pod in self.pick(number):
            getattr(self.world, mishap)(pod)
        self.run(passes)

    @rule(number=PICKS, is_ready=st.booleans(), passes=PASSES)
    def probe_changes(self, number, is_ready, passes):
        for pod in self.pick(number, [pod for pod in self.world.pods if pod.phase == "Running"]):
            self.world.set_ready(pod, is_ready)
        self.run(passes)

    @rule(passes=PASSES)
    def hooks_answer(self, passes):
        obey_hooks(self.world)
        self.run(passes)

    @rule(verb=st.sampled_from(Verb), kind=st.sampled_from([Pod, PVC]), passes=PASSES)
    def admission_refuses_for_a_while(self, verb, kind, passes):
        self.world.refuse(lambda action: action.verb is verb and isinstance(action.target, kind))
        self.run(passes)
        self.world.stop_refusing()

    def clear_lingering_pods(self):
        world, members = self.world, self.members()
        for pod in world.all_pods:
            if pod not in members:
                world.delete(pod)
                if world.get(pod):
                    world.set_finalizers(pod)

    def is_done(self):
        image = self.world.workload.template["spec"]["containers"][0]["image"]
        running = [pod.container_statuses["app"]["image"] for pod in self.world.pods if pod.is_serving]
        return running == [qualified(image)] * self.desired() and len(self.world.pods) == self.desired()

    def heal(self):
        self.lift_holds()
        self.clear_lingering_pods()
        self.world.edit(new_image("shop:final"))

    def teardown(self):
        """Whatever happened, a sound spec on a sound cluster is reached, and then nothing more is written."""
        if self.world is None or sys.exc_info()[0]:
            return
        self.heal()
        plan = self.run_until_quiet(with_hooks=True)
        assert self.is_done(), f"does not converge: {reasons(plan)}"
        self.world.advance(86400)
        self.world.restart()
        later = self.world.plan()
        restless = [each.reason for each in (*later.actions, *later.waits)]
        assert not restless, f"does not stay quiet: {restless}"
        self.check_end()
