"""Revisions, and updates that cannot be made in place."""

from tests.diagnose.stories.hold_stories import canary
from tests.diagnose.stories.setups import IN_PLACE, edited, gives, hanging, led
from tests.support.evidence import (
    running,
)
from tests.support.manifests import new_image, template


def with_env(**spec):
    return {
        "spec": {
            "template": {"spec": {"containers": [{"name": "app", "image": "shop:1", "env": [{"name": "A"}]}]}},
            **spec,
        }
    }


@gives("inplace-not-possible", after=0)
def env_change_recreates():
    world = running(updateStrategy=IN_PLACE)
    world.edit(with_env())
    return world


@gives("inplace-not-possible")
def env_change_under_in_place_only():
    return led(edited(with_env(), given={"updateStrategy": {"type": "InPlaceOnly"}}))


@gives(after=0)
def env_change_under_recreate():
    world = running()
    world.edit(with_env())
    return world


@gives(after=0)
def resize_in_place():
    def sized(cpu):
        return template("web", containers=[{"name": "app", "image": "shop:1", "resources": {"requests": {"cpu": cpu}}}])

    world = running(template=sized("1"), updateStrategy=IN_PLACE, gates=["InPlaceWorkloadVerticalScaling"])
    world.edit(template=sized("2"))
    return world


@gives("spurious-revision", "update-paused")
def defaults_written_out():
    return edited(given={"updateStrategy": {"paused": True}}, template=template("web", dnsPolicy="ClusterFirst"))


@gives("update-paused")
def deliberate_restart_marker():
    marker = {"metadata": {"annotations": {"kubectl.kruise.io/restartedAt": "now"}}}
    return edited(given={"updateStrategy": {"paused": True}}, template=marker)


def with_history(limit):
    world = running()
    for number in range(2, 6):
        world.edit(new_image(f"shop:{number}"))
        world.settle()
    world.edit(revisionHistoryLimit=limit)
    world.patch(world.workload, {"status": {"observedGeneration": world.workload.generation}})
    return world


@gives("history-over-limit")
def unused_revisions_beyond_the_limit():
    return with_history(3)


@gives()
def total_above_the_limit_because_of_the_live_revision():
    return with_history(4)


@gives()
def revisions_of_another_owner():
    world = with_history(3)
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": "db", "controller": True}
    world.patch(world.revisions[0], {"metadata": {"ownerReferences": [owner]}})
    return world


@gives("revision-missing", "partition-holds")
def old_pods_revision_deleted():
    world = canary()
    world.delete(world.revisions[0])
    return world


@gives()
def short_hashes():
    return running(gates=["CloneSetShortHash"])


@gives("terminating-finalizer")
def only_a_terminating_pod_has_the_missing_revision():
    world = hanging()
    world.edit(new_image("shop:2"))
    world.settle()
    world.delete(world.revisions[0])
    return world
