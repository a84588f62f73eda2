"""A cluster in memory with a workload and its release."""

from collections import Counter

from kubectl_kruise.kinds.batchrelease.view import BATCH_LABEL, BatchRelease
from kubectl_kruise.kinds.deployment.view import Deployment
from tests.support.builders import node
from tests.support.manifests import cloneset, new_image
from tests.support.releases import batch_release, deployment, plan_patch
from tests.support.world import World, played_once


class ReleaseWorld(World):
    @classmethod
    @played_once
    def held(cls, manifest=None, *others, image="shop:2"):
        """The workload runs `shop:1`, and holds back another image. It has no release yet."""
        world = cls.running(manifest or cloneset(replicas=10), node("node-1"), *others)
        world.edit(world.workload.hold_patch)
        world.edit(new_image(image))
        world.settle()
        world.log.clear()
        return world

    @classmethod
    @played_once
    def releasing(cls, *batches, manifest=None, image="shop:2", **plan):
        world = cls.held(manifest, image=image)
        world.begin(*batches, **plan)
        return world

    @classmethod
    @played_once
    def with_canary(cls, *batches, **plan):
        world = cls(deployment(replicas=10, image="shop:2", paused=True))
        world.report(world.workload, replicas=10, availableReplicas=10)
        world.begin(*batches, rollingStyle="Canary", **plan)
        return world

    def settle(self, seconds=3600, **options):
        """Not forever: under blue-green, pods do become available after 68 years."""
        return super().settle(seconds, **options)

    def plan(self, workload=None):
        chosen = workload or self.workload
        return None if isinstance(chosen, Deployment) else super().plan(chosen)

    def begin(self, *batches, **plan):
        kind = (self.workload.served.api_version, self.workload.resource.kind)
        added = self.add(batch_release(*batches, **{"of": kind, "workload": self.workload.name, **plan}))
        self.settle()
        return added

    @property
    def release(self):
        return self.snapshot.get(BatchRelease, self._focus.namespace, "web")

    @property
    def position(self):
        progress = self.release.progress
        return self.release.phase, progress.get("currentBatch"), progress.get("batchState")

    @property
    def gate(self):
        return [wait.reason for wait in self.plan(self.release).waits]

    @property
    def partition(self):
        strategy = self.workload.spec.get("updateStrategy") or {}
        return strategy.get("rollingUpdate", strategy).get("partition")

    @property
    def canaries(self):
        return [each for each in self.snapshot.all(Deployment) if each.controller_uid]

    def batches(self):
        """How many pods carry each batch label."""
        return dict(Counter(pod.labels[BATCH_LABEL] for pod in self.pods if BATCH_LABEL in pod.labels))

    def replan(self, **fields):
        self.patch(self.release, plan_patch(**fields))
        self.settle()

    def report(self, item, **status):
        """Stand in for the controller of a native kind."""
        return self.patch(item, {"status": {"observedGeneration": self.get(item).generation, **status}})

    def writes_to(self, view):
        return [action for action in self.log if isinstance(action.target, view) and not action.subresource]
