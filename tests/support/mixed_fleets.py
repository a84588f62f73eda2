"""Workloads with random strategies and pods that differ, and a change to each."""

import os
from dataclasses import replace
from string import ascii_lowercase

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL
from kubectl_kruise.simulate.forecast import Change
from tests.support import builders
from tests.support.daemonsets import NodeWorld, daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import RETENTION, retention, statefulset
from tests.support.world_machine import HOOK_LABELS

KINDS = ("CloneSet", "StatefulSet", "DaemonSet")
_NEW_ENV = {
    "spec": {
        "template": {"spec": {"containers": [{"name": "app", "image": "shop:1", "env": [{"name": "A", "value": "1"}]}]}}
    }
}


def seeds(count):
    """KUBECTL_KRUISE_EXPLORE=20 gives twenty times as many."""
    return range(count * int(os.environ.get("KUBECTL_KRUISE_EXPLORE", 1)))


def mixed_fleet(kind, chance, *, pods):
    """A world, and the merge patch to forecast on it."""
    manifest = {"CloneSet": _cloneset, "StatefulSet": _statefulset, "DaemonSet": _daemonset}[kind](pods, chance)
    gates = RETENTION | {"StatefulSetStartOrdinal": True, "CloneSetPartitionRollback": chance.random() < 0.2}
    world = NodeWorld(manifest, nodes=ascii_lowercase[:pods], gates=gates)
    world.settle()
    if chance.random() < 0.3:
        _roll_part_way(world, chance)
    for pod in world.pods:
        world.label(pod, {"tier": chance.choice("123")})
    for _ in range(_rarely(chance, 0, 1, 1, 2, odds=0.5)):
        chance.choice(_MISHAPS)(world, chance.choice(world.pods), chance)
    return world, _change(kind, pods, chance)


def question(world, patch):
    """The change, the snapshot and the context that a forecast takes."""
    live = world.workload
    return Change(live, type(live)(patched(live.raw, patch))), world.snapshot, replace(world.context, now=world.now)


def _rarely(chance, usual, *others, odds=0.15):
    return chance.choice(others) if chance.random() < odds else usual


def _given(**fields):
    return {name: value for name, value in fields.items() if value is not None}


def _policy(chance):
    return chance.choice(["ReCreate", "InPlaceIfPossible"])


def _priority(chance):
    return _rarely(chance, None, {"orderPriority": [{"orderedKey": "tier"}]}, odds=0.3)


def _cloneset(pods, chance):
    strategy = _given(
        type=_policy(chance),
        maxUnavailable=_rarely(chance, 1, 2, "20%", odds=0.4),
        maxSurge=_rarely(chance, None, 1, odds=0.1),
        priorityStrategy=_priority(chance),
        scatterStrategy=_rarely(chance, None, [{"key": "tier", "value": "1"}]),
        inPlaceUpdateStrategy=_rarely(chance, None, {"gracePeriodSeconds": 7}),
    )
    scaling = _given(disablePVCReuse=chance.random() < 0.4, maxUnavailable=_rarely(chance, None, 1, 2))
    times = _given(minReadySeconds=_rarely(chance, None, 5), progressDeadlineSeconds=_rarely(chance, None, 12))
    return cloneset(replicas=pods, pvcs=chance.random() < 0.9, updateStrategy=strategy, scaleStrategy=scaling, **times)


def _statefulset(pods, chance):
    is_parallel = chance.random() < 0.5
    rolling = _given(podUpdatePolicy=_policy(chance), minReadySeconds=_rarely(chance, None, 5))
    spec = retention(deleted=chance.choice(["Retain", "Delete"]), scaled=chance.choice(["Retain", "Delete"]))
    spec |= _given(reserveOrdinals=_rarely(chance, None, [2]), ordinals=_rarely(chance, None, {"start": 2}))
    if is_parallel:
        priority = _priority(chance)
        rolling |= _given(
            maxUnavailable=chance.choice([1, 2]), unorderedUpdate=priority and {"priorityStrategy": priority}
        )
        spec |= _given(scaleStrategy=_rarely(chance, None, {"maxUnavailable": 1}))
    return statefulset(replicas=pods, pvcs=True, parallel=is_parallel, rolling=rolling, **spec)


def _daemonset(pods, chance):
    width = chance.choice([1, 1, 2])
    ways = [{"maxUnavailable": width}, {"maxUnavailable": width, "rollingUpdateType": "InPlaceIfPossible"}]
    spec = _given(minReadySeconds=_rarely(chance, None, 5), burstReplicas=_rarely(chance, None, 1, 3))
    return daemonset(rolling=chance.choice([*ways, *ways, {"maxSurge": width}]), **spec)


def _roll_part_way(world, chance):
    """Leave pods at two revisions, from one of which there may be no way in place."""
    workload = world.workload
    world.edit(workload.rolling_patch(partition=chance.randint(1, len(world.pods) - 1)))
    world.edit(chance.choice([_NEW_ENV, new_image("shop:2")]))
    world.settle()


def _change(kind, pods, chance):
    template = chance.choice([new_image("shop:3"), new_image("shop:3"), new_image("shop:1"), _NEW_ENV])
    rolling = _given(partition=_rarely(chance, 0, 1, 3, pods, odds=0.3), paused=_rarely(chance, None, True, odds=0.05))
    spec = {"updateStrategy": rolling if kind == "CloneSet" else {"rollingUpdate": rolling}}
    if kind != "DaemonSet":
        spec["replicas"] = pods + _rarely(chance, 0, -2, 2, odds=0.2)
    hooks = ["preDelete"] if kind == "DaemonSet" else ["preDelete", "inPlaceUpdate", "preNormal"]
    if hook := _rarely(chance, None, *hooks, odds=0.25):
        spec["lifecycle"] = {hook: {"labelsHandler": {HOOK_LABELS[hook]: "true"}}}
    return patched(template, {"spec": spec})


def _turns_unready(world, pod, chance):
    world.set_ready(pod, False)


def _hangs(world, pod, chance):
    world.hang(pod)


def _will_hang(world, pod, chance):
    world.set_finalizers(pod, "example.com/stuck")


def _fails(world, pod, chance):
    world.fail(pod)


def _is_deleted(world, pod, chance):
    world.delete(pod)
    world.react()


def _is_marked(world, pod, chance):
    world.label(pod, {SPECIFIED_DELETE_LABEL: "true"})


def _loses_its_node(world, pod, chance):
    if node := world.snapshot.get(Node, "", pod.node_name):
        world.patch(node, {"status": builders.node(node.name, ready=False)["status"]})


def _is_held_by_hooks(world, pod, chance):
    for each in chance.choice([[pod], world.pods, world.pods]):
        world.label(each, dict.fromkeys(HOOK_LABELS.values(), "true"))


def _loses_its_gates(world, pod, chance):
    world.patch(pod, {"spec": {"readinessGates": None}})


def _loses_its_revision(world, pod, chance):
    world.label(pod, {"controller-revision-hash": "gone"})


def _loses_its_instance_id(world, pod, chance):
    world.label(pod, {"apps.kruise.io/cloneset-instance-id": None})


def _shares_a_pvc(world, pod, chance):
    if chance.random() < 0.5:
        world.add(builders.pod(f"backup-of-{pod.name}-{chance.randrange(10**6)}", mounts=pod.pvc_names))
        world.react()
    else:
        mounts = builders.pod("", mounts=chance.choice(world.pods).pvc_names)["spec"]["volumes"]
        world.patch(pod, {"spec": {"volumes": [*(pod.spec.get("volumes") or ()), *mounts]}})


def _has_its_pvc_deleted(world, pod, chance):
    for pvc in world.pvcs:
        if pvc.name in pod.pvc_names:
            world.delete(pvc)


def _is_given_its_pvc(world, pod, chance):
    for pvc in world.pvcs:
        if pvc.name in pod.pvc_names:
            owners = [*chance.choice([[], pvc.owners]), pod.reference()]
            world.patch(pvc, {"metadata": {"ownerReferences": owners}})


_MISHAPS = (
    *(_turns_unready, _turns_unready, _hangs, _will_hang, _fails, _is_deleted, _is_marked, _loses_its_node),
    *(_is_held_by_hooks, _is_held_by_hooks, _loses_its_gates, _loses_its_revision, _loses_its_instance_id),
    *(_shares_a_pvc, _has_its_pvc_deleted, _is_given_its_pvc),
)
