"""Workloads whose manifests are edited at random: fields come, change and go."""

from dataclasses import dataclass, field

from kubectl_kruise.model.places import with_value
from tests.support.daemonsets import daemonset
from tests.support.manifests import DATA_PVC, cloneset
from tests.support.statefulsets import statefulset

_POD = ("spec", "template", "spec")
_POD_METADATA = ("spec", "template", "metadata")
_STRATEGY = ("spec", "updateStrategy")
_ROLLING = (*_STRATEGY, "rollingUpdate")
_LINUX = {"kubernetes.io/os": "linux"}
_LARGER_PVC = with_value(DATA_PVC, ("spec", "resources", "requests", "storage"), "2Gi")

# The values that each place may have. None leaves it out.
_ANY_KIND = {
    ("image",): ["shop:1", "shop:2", "shop:3"],
    ("env",): [None, [{"name": "MODE", "value": "fast"}], [{"name": "MODE", "value": "careful"}]],
    (*_POD, "nodeSelector"): [None, _LINUX, _LINUX],
    (*_POD, "tolerations"): [None, [{"key": "spot", "operator": "Exists"}]],
    (*_POD, "terminationGracePeriodSeconds"): [None, 30, 5],
    (*_POD_METADATA, "annotations"): [None, {"team": "a"}, {"team": "b", "tier": "gold"}],
    (*_POD_METADATA, "labels", "track"): [None, "stable"],
    ("metadata", "labels"): [None, {"owner": "shop"}],
    ("spec", "revisionHistoryLimit"): [None, 5],
}
_REPLICAS = {("spec", "replicas"): [None, 2, 3, 3]}
_CHOICES = {
    "CloneSet": {
        **_ANY_KIND,
        **_REPLICAS,
        (*_STRATEGY, "type"): [None, *["InPlaceIfPossible"] * 3],
        (*_STRATEGY, "maxUnavailable"): [None, 3],
        (*_STRATEGY, "partition"): [None, None, 1],
        ("spec", "volumeClaimTemplates"): [[DATA_PVC], [DATA_PVC], [_LARGER_PVC]],
    },
    "StatefulSet": {
        **_ANY_KIND,
        **_REPLICAS,
        (*_ROLLING, "podUpdatePolicy"): [None, *["InPlaceIfPossible"] * 3],
        (*_ROLLING, "maxUnavailable"): [None, 3],
        ("spec", "persistentVolumeClaimRetentionPolicy"): [None, {"whenScaled": "Delete"}, {"whenDeleted": "Delete"}],
    },
    "DaemonSet": {
        **_ANY_KIND,
        (*_ROLLING, "rollingUpdateType"): [None, *["InPlaceIfPossible"] * 3],
        (*_ROLLING, "maxUnavailable"): [2, 3],
    },
}
KINDS = tuple(_CHOICES)
# What someone may set behind the manifest's back.
_BY_HAND = [
    {"spec": {"replicas": 4}},
    {"spec": {"template": {"spec": {"nodeSelector": _LINUX}}}},
    {"spec": {"template": {"metadata": {"annotations": {"ticket": "42"}}}}},
]


@dataclass
class Edited:
    kind: str
    name: str
    values: dict = field(default_factory=dict)

    @classmethod
    def at_random(cls, kind, name, chance):
        return cls(kind, name, {place: chance.choice(values) for place, values in _CHOICES[kind].items()})

    def edit(self, chance):
        """Give one or two places another value. Removal is favoured, since the ways of applying differ most there."""
        choices = _CHOICES[self.kind]
        for place in chance.sample(list(choices), chance.randint(1, 2)):
            others = [value for value in choices[place] if value != self.values[place]]
            self.values[place] = None if None in others and chance.random() < 0.6 else chance.choice(others)

    def patch_by_hand(self, chance):
        return chance.choice(_BY_HAND[self.kind == "DaemonSet" :])

    @property
    def manifest(self):
        values = dict(self.values)
        image, env = values.pop(("image",)), values.pop(("env",))
        manifest = {
            "CloneSet": cloneset(self.name),
            "StatefulSet": statefulset(self.name, pvcs=True, parallel=True),
            "DaemonSet": daemonset(self.name),
        }[self.kind]
        values[(*_POD, "containers")] = [{"name": "app", "image": image, **({"env": env} if env else {})}]
        values[(*_POD, "readinessGates")] = [{"conditionType": "InPlaceUpdateReady"}]
        for place, value in values.items():
            manifest = with_value(manifest, place, value)
        return manifest
