"""A cluster in memory with one workload in focus, for testing what planners decide."""

import copy
import json
from collections import Counter
from functools import wraps
from itertools import islice

import orjson

from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import NEWEST_VERSION, Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.simulate.playback import Playback, Rejected
from tests.support.builders import view_of

START = 1_800_000_000.0
MOST_PASSES = 500


def played_once(build):
    """For a function that builds a world from nothing but its arguments. Each call gets a copy of its own."""
    worlds = {}

    @wraps(build)
    def replay(*arguments, **options):
        # Not repr, in which two states of one object look alike. What is neither JSON nor a class is refused.
        key = json.dumps([arguments, options], default=type.__repr__)
        if key not in worlds:
            worlds[key] = build(*arguments, **options).copy()
        return worlds[key].copy()

    return replay


class World(Playback):
    """`World(manifest, ...)` creates the manifests; the first workload among them is the one in focus.

    `objects` are views that exist already, such as a recording's. Other keywords are fields of the Context.
    """

    def __init__(self, *manifests, objects=(), gates=(), version=NEWEST_VERSION, now=START, **context):
        """`gates` are the names of those to turn on, or a map from name to setting."""
        settings = gates if isinstance(gates, dict) else dict.fromkeys(gates, True)
        super().__init__(objects, Context(now, kinds=KINDS, **{"manager": Manager(version, settings), **context}))
        # Every write that was made, oldest first.
        self.log = []
        self._refusals = []
        for manifest in manifests:
            self.add(manifest)
        self._focus = next((item for item in self.snapshot if isinstance(item, Managed)), None)

    @classmethod
    @played_once
    def running(cls, *manifests, **options):
        """A world that has settled, and has an empty log."""
        world = cls(*manifests, **options)
        world.settle()
        world.log.clear()
        return world

    def copy(self):
        """A world at the same point of the same story. Nothing that is done to one shows in the other."""
        twin = copy.copy(self)
        objects = [type(item)(orjson.loads(orjson.dumps(item.raw))) for item in self.snapshot]
        Playback.__init__(twin, objects, self.context)
        twin.snapshot.unknown.update(self.snapshot.unknown)
        twin.store.now, twin.store.changed, twin.store.gone = self.now, dict(self.store.changed), set(self.store.gone)
        twin.memories, twin._passes = dict(self.memories), self._passes
        twin.log, twin._refusals = list(self.log), list(self._refusals)
        return twin

    @property
    def now(self):
        return self.store.now

    @property
    def workload(self):
        return self._focus and self.store.current(self._focus)

    @property
    def status(self):
        return self.workload.status

    @property
    def all_pods(self):
        return self._by_name(Pod)

    @property
    def pods(self):
        """The workload's active pods, by name."""
        return [pod for pod in self.all_pods if pod.is_active and pod.controller_uid == self._focus.uid]

    @property
    def pvcs(self):
        return self._by_name(PVC)

    @property
    def revisions(self):
        return sorted(self.snapshot.all(Revision), key=lambda revision: revision.age_order)

    def images(self):
        return dict(Counter(pod.containers[0]["image"] for pod in self.pods))

    def ready_images(self):
        return dict(Counter(pod.containers[0]["image"] for pod in self.pods if pod.is_ready))

    def condition(self, name):
        return next((each for each in self.status.get("conditions") or () if each["type"] == name), None)

    def get(self, item):
        """The same object as it is now, or None once it is gone."""
        return self.store.current(item)

    def add(self, manifest):
        return self.store.create(view_of(manifest))

    def edit(self, patch=None, **spec):
        """Merge-patch the workload. Keywords are fields of its spec."""
        return self.patch(self.patch(self.workload, patch or {}), {"spec": spec})

    def patch(self, item, patch):
        return self.store.patch(self.get(item), patch)

    def label(self, item, labels):
        return self.patch(item, {"metadata": {"labels": labels}})

    def annotate(self, item, annotations):
        return self.patch(item, {"metadata": {"annotations": annotations}})

    def set_finalizers(self, item, *finalizers):
        return self.patch(item, {"metadata": {"finalizers": list(finalizers)}})

    def delete(self, item):
        return self.store.delete(self.get(item))

    def hang(self, pod):
        """Delete the pod while a finalizer holds it. `set_finalizers(pod)` lets it go."""
        return self.delete(self.set_finalizers(pod, *self.get(pod).finalizers, "example.com/stuck"))

    def fail(self, pod):
        conditions = [each | {"status": "False"} for each in self.get(pod).status.get("conditions") or ()]
        return self.patch(pod, {"status": {"phase": "Failed", "conditions": conditions}})

    def set_ready(self, pod, is_ready):
        """Make the pod's probes pass or fail, and let its node report that."""
        statuses = [each | {"ready": is_ready} for each in self.get(pod).container_statuses.values()]
        self.patch(pod, {"status": {"containerStatuses": statuses}})
        self.react(lambda item: item.uid == pod.uid)
        return self.get(pod)

    def refuse(self, matches, message="denied by policy"):
        """From now on, admission refuses the actions that `matches`."""
        self._refusals.append((matches, message))

    def stop_refusing(self):
        self._refusals.clear()
        self.restart()

    def restart(self):
        self.memories.clear()

    def advance(self, seconds):
        self.store.now += seconds

    def admit(self, action):
        for matches, message in self._refusals:
            if matches(action):
                raise Rejected(message)

    def plan(self, workload=None):
        return super().plan(workload or self.workload)

    def writes(self, planned, choose=None):
        for outcome in super().writes(planned, choose):
            if not outcome.error:
                self.log.append(outcome.action)
            yield outcome

    def step(self, *, killed_after=None, react=True):
        """Make one pass, or only its first few writes. Returns its plan."""
        planned = self.plan()
        list(islice(self.writes(planned), killed_after))
        if react:
            self.react()
        return planned

    def settle(self, seconds=float("inf"), *, check=None):
        """Run every workload until nothing more happens within that time. Returns the last plan of the one in focus.

        `check(plan)` is called ahead of each pass.
        """
        plans = self.play(self._workloads, until=self.now + seconds)
        for count, planned in enumerate(plans):
            assert count < MOST_PASSES, f"still busy: {[action.reason for action in planned.actions]}"
            if check:
                check(planned)
        return self.workload and self.plan()

    def _workloads(self):
        return [
            item
            for kind in (kind.view for kind in KINDS.planned)
            if not kind.resource.is_built_in
            for item in self._by_name(kind)
        ]

    def _by_name(self, view):
        return sorted(self.snapshot.all(view), key=lambda item: item.name)


def names(items):
    return [item.name for item in items]


def uids(items):
    return {item.uid for item in items}


def causes(plan):
    return {wait.cause for wait in plan.waits}


def reasons(plan):
    return [wait.reason for wait in plan.waits]


def written(actions, verb=None, kind=None):
    """The names of the targets of these actions, or of a plan's: `written(plan, "delete", Pod)`."""
    chosen = (each for each in getattr(actions, "actions", actions) if verb in (None, each.verb.value))
    return [each.target.name for each in chosen if kind is None or isinstance(each.target, kind)]
