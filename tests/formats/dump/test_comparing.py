"""A manifest in clear, against a workload whose values are masks."""

import pytest

from kubectl_kruise.formats.dump.comparing import masked_paths, with_masks_of
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.template import differences
from tests.support.manifests import cloneset
from tests.support.world import World

CONTAINER = ("template", "spec", "containers", 0)


def manifest(password="hunter2", copy="hunter2", image="shop:1"):
    web = cloneset()
    probe = {"httpGet": {"port": 80, "path": "/h", "httpHeaders": [{"name": "Key", "value": "k"}]}}
    container = {"image": image, "env": [{"name": "PW", "value": password}], "args": [copy], "readinessProbe": probe}
    web["spec"]["template"]["spec"]["containers"][0] |= container
    return web


def dumped(world):
    return CloneSet(masked([world.workload], NEWEST_VERSION, KINDS)[0])


@pytest.mark.parametrize(("image", "changed"), [("shop:1", []), ("shop:2", [(*CONTAINER, "image")])])
def test_values_that_did_not_change_are_proved_so(image, changed):
    live = dumped(World.running(manifest()))
    compared = with_masks_of(live, manifest(image=image)["spec"], NEWEST_VERSION)
    assert differences(live.spec, compared.spec) == changed
    assert compared.unproven == []


@pytest.mark.parametrize("change", [{"password": "other"}, {"copy": "other"}, {"password": "other", "copy": "other"}])
def test_a_changed_value_leaves_every_masked_value_in_doubt(change):
    live = dumped(World.running(manifest()))
    unproven = with_masks_of(live, manifest(**change)["spec"], NEWEST_VERSION).unproven
    assert (*CONTAINER, "env", 0, "value") in unproven
    assert set(unproven) == set(masked_paths(live.spec))


def test_the_revision_of_an_earlier_template_proves_nothing():
    world = World.running(manifest())
    world.edit(template=manifest("other", "other")["spec"]["template"])
    assert with_masks_of(dumped(world), manifest()["spec"], NEWEST_VERSION).unproven
