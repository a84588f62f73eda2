"""Our merge, with no server, must store what the real tools and the real API server store."""

import json
import os
import random

import pytest

from kubectl_kruise.applying.applier import How, Method
from kubectl_kruise.kinds import registry
from kubectl_kruise.model.places import leaves
from kubectl_kruise.simulate.forecast import applied, as_manifest
from kubectl_kruise.source.forecast import workload_view
from tests.support.random_edits import KINDS, Edited

ROUNDS = int(os.environ.get("PLAN_ROUNDS", "2"))
WAYS = {
    "kubectl": How(Method.KUBECTL),
    "kubectl --server-side": How(Method.SERVER_SIDE, "kubectl"),
    "kubectl --server-side --field-manager=argocd-controller": How(Method.SERVER_SIDE, "argocd-controller"),
}


def with_a_null(manifest, chance):
    """As a chart renders a key whose value is empty."""
    key = chance.choice(["nodeSelector", "tolerations"])
    manifest = json.loads(json.dumps(manifest))
    manifest["spec"]["template"]["spec"].setdefault(key, None)
    return manifest


def meaning(spec):
    """Without nulls and empty maps, which differ from absence in nothing that is edited here."""
    return {place: value for place, value in leaves(spec) if value is not None}


class Fleet:
    def __init__(self, cluster, seed):
        self.cluster, self.chance = cluster, random.Random(seed)
        self.workloads = [Edited.at_random(KINDS[number % 3], f"w{number}", self.chance) for number in range(9)]

    def live(self, manifest):
        view = workload_view(manifest, registry.KINDS)
        return view(self.cluster.get(view.resource, manifest["metadata"]["name"]))

    def next_manifests(self):
        for each in self.workloads:
            if self.chance.random() < 0.4:
                self.cluster.patch(self.live(each.manifest).resource, each.name, each.patch_by_hand(self.chance))
            each.edit(self.chance)
        return [with_a_null(each.manifest, self.chance) for each in self.workloads]

    def changes(self, manifests, how):
        namespace = self.cluster.namespace
        return [
            applied(workload_view(each, registry.KINDS), as_manifest(each, namespace), self.live(each), how)
            for each in manifests
        ]


def kubectl_apply(cluster, way, manifests):
    flags = [*way.split()[1:], *(["--force-conflicts"] if "server-side" in way else [])]
    items = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
    cluster.kubectl(["apply", "-f", "-", *flags], input=items)


@pytest.mark.parametrize("cluster", ["ours", "kruise-1.9.0"], indirect=True)
@pytest.mark.parametrize(("first", "then"), [*((way, way) for way in WAYS), *(("kubectl", way) for way in [*WAYS][1:])])
def test_kubectl_and_server_side_apply(cluster, first, then):
    fleet = Fleet(cluster, first + then)
    kubectl_apply(cluster, first, [each.manifest for each in fleet.workloads])
    for number in range(ROUNDS):
        manifests = fleet.next_manifests()
        changes = fleet.changes(manifests, WAYS[then] if number == 0 and first != then else How())
        kubectl_apply(cluster, then, manifests)
        for manifest, change in zip(manifests, changes, strict=True):
            assert meaning(change.edited.spec) == meaning(fleet.live(manifest).spec), change.live.raw
            assert not change.alternatives


@pytest.mark.parametrize(
    ("first", "then", "flags"),
    [
        (3, 3, []),
        (4, 4, ["--force-conflicts"]),
        (3, 4, []),
        (3, 4, ["--server-side=true", "--force-conflicts"]),
        (4, 4, ["--server-side=false"]),
    ],
)
def test_helm(cluster, helm, first, then, flags):
    fleet = Fleet(cluster, f"{first}{then}{flags}")
    installed = [each.manifest for each in fleet.workloads]
    helm[first].upgrade("shop", installed, *(flags if first == then else ()))
    for _ in range(ROUNDS):
        manifests = fleet.next_manifests()
        method = Method.SERVER_SIDE if "--server-side=true" in flags else None
        inferred, told = (fleet.changes(manifests, How(method, helm_manifest=given)) for given in ((), installed))
        helm[then].upgrade("shop", manifests, *flags)
        for manifest, change, exact in zip(manifests, inferred, told, strict=True):
            stored = meaning(fleet.live(manifest).spec)
            assert stored in [meaning(each.edited.spec) for each in (change, *change.alternatives)], change.live.raw
            assert (meaning(exact.edited.spec), exact.alternatives) == (stored, ()), change.live.raw
        installed = manifests
