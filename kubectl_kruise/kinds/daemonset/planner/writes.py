"""Creates, removes and updates a DaemonSet's pods, no more of each in one pass than burstReplicas allows."""

from collections import Counter

from kubectl_kruise.common.text import counted
from kubectl_kruise.kinds.daemonset.planner.fleet import DaemonSetPods, Host
from kubectl_kruise.kinds.daemonset.view import GENERATION_LABEL, AdvancedDaemonSet
from kubectl_kruise.model.eligibility import pinned_to
from kubectl_kruise.model.pod import IN_PLACE_GATE, KRUISE_GATE, Pod
from kubectl_kruise.planner.actions import Step, Verb, create
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.lifecycle import removal
from kubectl_kruise.planner.new_pods import new_pod
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.revisions import template_in

# The API server cuts a generateName here, so that the name fits in a host name.
_LONGEST_PREFIX = 58


class Writes:
    def __init__(self, draft: Draft, daemonset: AdvancedDaemonSet, fleet: DaemonSetPods) -> None:
        self._draft = draft
        self._daemonset = daemonset
        self._revision = fleet.history.update
        burst = daemonset.burst
        self._burst = max(burst.rounded_down(fleet.desired), 1 if burst.number else 0)
        self._wanted: Counter[Verb] = Counter()
        self._names: set[str] = set()
        self.any_planned = False
        self.refused: set[Verb] = set()

    def create(self, host: Host, reason: str) -> None:
        if self._is_within_burst(Verb.CREATE):
            action = create(self._pod_for(host.name), f"node {host.name} {reason}")
            self._add(Step("create pod", (action,), "Create"))

    def remove(self, pod: Pod, reason: str, *, tally: str = "") -> bool:
        """Delete it, or hand it to its preDelete hook. True if that is planned."""
        actions = removal(pod, self._daemonset.lifecycle, reason, self._draft.now)
        is_deletion = bool(actions) and actions[-1].verb is Verb.DELETE
        if not actions or (is_deletion and not self._is_within_burst(Verb.DELETE)):
            return False
        step = Step(f"delete {pod}", actions, "Delete", announces_success=is_deletion, tally=tally)
        return self._add(step)

    def update(self, step: Step) -> None:
        if self._is_within_burst(Verb.PATCH):
            self._add(step)

    def report_burst(self) -> None:
        if left := sum(max(wanted - self._burst, 0) for wanted in self._wanted.values()):
            limit = f"burstReplicas {self._daemonset.burst} allows {self._burst} in one pass"
            self._draft.wait(Cause.SCALE_LIMIT, f"{counted(left, 'more pod')} to write, but {limit}")

    def _is_within_burst(self, verb: Verb) -> bool:
        self._wanted[verb] += 1
        return self._wanted[verb] <= self._burst

    def _add(self, step: Step) -> bool:
        is_planned = self._draft.add(step)
        self.any_planned |= is_planned
        if not is_planned:
            self.refused.add(step.actions[-1].verb)
        return is_planned

    def _pod_for(self, node_name: str) -> Pod:
        daemonset = self._daemonset
        generation = daemonset.template_generation
        gates = {IN_PLACE_GATE: daemonset.update_strategy.in_place, KRUISE_GATE: daemonset.lifecycle.marks_not_ready}
        return new_pod(
            self._draft,
            daemonset,
            self._revision,
            self._free_name(),
            metadata={"labels": {GENERATION_LABEL: generation} if generation else {}},
            gates=[gate for gate, is_needed in gates.items() if is_needed],
            spec=pinned_to(node_name, template_in(self._revision).get("spec") or {}),
        )

    def _free_name(self) -> str:
        prefix = f"{self._daemonset.name}-"[:_LONGEST_PREFIX]
        while True:
            name = prefix + self._draft.random_suffix()
            if name not in self._names and not self._draft.snapshot.get(Pod, self._daemonset.namespace, name):
                self._names.add(name)
                return name
