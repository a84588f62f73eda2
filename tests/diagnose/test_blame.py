"""A change to the template is blamed for a volume or a ConfigMap only if it touched that one."""

import pytest

from kubectl_kruise.diagnose.blame import can_follow_from_change
from kubectl_kruise.diagnose.causes.classify import cause_of
from tests.diagnose.test_causes import NOW, pod, snapshot_of, waiting

LEVEL = {"name": "LEVEL", "value": "debug"}
CACHE = {"name": "cache", "emptyDir": {}}
SHARE = {"name": "share", "nfs": {"server": "files", "path": "/"}}
SETTINGS = {"name": "settings", "configMap": {"name": "db"}}
NO_CONFIG = 'MountVolume.SetUp failed for volume "settings" : configmap "db" not found'
NO_SHARE = 'MountVolume.SetUp failed for volume "share" : mount failed: exit status 32'
NO_DISK = 'MountVolume.SetUp failed for volume "pv-1" : mount failed: exit status 32'


def template(*volumes, **container):
    return {"spec": {"containers": [{"name": "app", **container}], "volumes": [*volumes]}}


def from_key(key):
    return {"name": "URL", "valueFrom": {"secretKeyRef": {"name": "db", "key": key}}}


@pytest.mark.parametrize(
    ("said", "before", "after", "is_blamed"),
    [
        (NO_CONFIG, template(), template(SETTINGS), True),
        (NO_CONFIG, template(SETTINGS), template(SETTINGS, CACHE, env=[LEVEL]), False),
        (NO_SHARE, template(), template(SHARE), True),
        (NO_SHARE, template(SHARE), template(SHARE, CACHE), False),
        # In no template, as when a SidecarSet adds it.
        (NO_CONFIG, template(), template(CACHE, env=[LEVEL]), False),
        (NO_SHARE, template(), template(CACHE), False),
        # A PVC is named by its PersistentVolume, so any change of volumes may have brought it.
        (NO_DISK, template(), template({"name": "data", "persistentVolumeClaim": {"claimName": "data"}}), True),
    ],
)
def test_a_volume_that_cannot_be_set_up(said, before, after, is_blamed):
    subject = pod(waiting("ContainerCreating"), spec={"volumes": [SETTINGS, SHARE]}, status={"phase": "Pending"})
    cause = cause_of(subject, snapshot_of(subject, [("FailedMount", said)]), NOW)
    assert can_follow_from_change(cause, before, after) is is_blamed


@pytest.mark.parametrize(
    ("before", "after", "is_blamed"),
    [
        (template(), template(envFrom=[{"secretRef": {"name": "db"}}]), True),
        (template(env=[from_key("url")]), template(env=[from_key("uri")]), True),
        (template(env=[from_key("uri")]), template(env=[from_key("uri"), LEVEL]), False),
    ],
)
def test_a_secret_that_a_container_misses(before, after, is_blamed):
    subject = pod(waiting("CreateContainerConfigError", "couldn't find key uri in Secret shop/db"))
    assert can_follow_from_change(cause_of(subject, snapshot_of(subject), NOW), before, after) is is_blamed
