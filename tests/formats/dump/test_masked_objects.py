"""A masked dump leads the planner to the same conclusions as the cluster that it came from."""

import hashlib
import json

import pytest

from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.hashes import byte_list_hash
from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION, InPlaceState
from kubectl_kruise.model.manager import NEWEST_VERSION, Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import PINNED_REVISION_ANNOTATION
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import container_hashes
from kubectl_kruise.planner.in_place.completion import ENV_PENDING, IMAGE_PENDING, UNREADABLE_REPORT, unsettled
from kubectl_kruise.render.status.document import status_json
from tests.diagnose.stories import STORIES
from tests.support.dumps import decisions, opened, plain_list, saved
from tests.support.evidence import report_of
from tests.support.manifests import cloneset
from tests.support.world import World

SECRET = "correct-horse-battery"


def containers(password=SECRET, image="shop:1"):
    env = [{"name": "PASSWORD", "value": password}, {"name": "EMPTY", "value": ""}, {"name": "APP", "value": "web"}]
    return {"spec": {"containers": [{"name": "app", "image": image, "env": env, "args": [f"--key={password}"]}]}}


@pytest.fixture
def world():
    manifest = cloneset(pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})
    manifest["spec"]["template"] |= containers()
    return World.running(manifest)


def findings(dump):
    report = examine(dump.workloads, dump.snapshot, dump.context, stuck_after=0)
    return [(each.code, each.message) for each in report.all_findings]


def same_decisions(world, folder):
    """Asserts that masking changes no decision or finding, and returns the decisions and the masked text."""
    objects = list(world.snapshot)
    hidden = plain_list(masked(objects, NEWEST_VERSION, KINDS))
    original = opened(saved(folder, plain_list(objects)))
    expected = decisions(original)
    dump = opened(saved(folder, hidden))
    assert decisions(dump) == expected
    assert findings(dump) == findings(original)
    assert SECRET not in json.dumps(hidden)
    return expected, json.dumps(hidden)


@pytest.mark.parametrize(("story", "_", "after"), STORIES, ids=[each[0].__name__ for each in STORIES])
def test_masking_changes_no_word_of_a_report(story, _, after):
    """If this fails, a finding reads a field or a word that clear_fields.py or message_words.py lacks."""
    world, snapshot = story(), Snapshot()
    objects = list(world.snapshot)
    for original, copy in zip(objects, masked(objects, world.context.manager.version, KINDS), strict=True):
        snapshot.put(type(original)(copy))
    snapshot.unknown.update(world.snapshot.unknown)
    workload = snapshot.get(type(world.workload), world.workload.namespace, world.workload.name)
    report = examine(
        [workload],
        snapshot,
        Context(world.now + after, world.context.manager, storage_versions=world.context.storage_versions, kinds=KINDS),
    )
    assert status_json(report) == status_json(report_of(world, after=after))


def test_a_settled_workload_stays_settled(world, tmp_path):
    assert same_decisions(world, tmp_path)[0] == []


def test_an_unobserved_scale_invents_no_rollout(world, tmp_path):
    world.edit(replicas=4)
    found, _ = same_decisions(world, tmp_path)
    assert any("pod/" in target for _, target, _ in filter(lambda each: isinstance(each, tuple), found))
    assert "controllerrevision" not in str(found)


@pytest.mark.parametrize(
    ("change", "is_in_place"), [({"image": "shop:2"}, True), ({"password": "another-password"}, False)]
)
def test_a_rollout_goes_on_in_the_same_way(world, tmp_path, change, is_in_place):
    world.edit(template=containers(**change))
    world.step(killed_after=1)
    found, _ = same_decisions(world, tmp_path)
    assert ("in place to" in str(found)) == is_in_place
    assert ("cannot be updated in place" in str(found)) != is_in_place


def test_an_unobserved_rollback_finds_its_revision(world, tmp_path):
    world.edit(template=containers("another-password"))
    world.settle()
    world.edit(template=containers())
    assert "back at revision 1" in str(same_decisions(world, tmp_path)[0])


def test_a_pinned_revision_stays_pinned_and_its_digest_is_gone(world, tmp_path):
    [revision] = world.revisions
    world.patch(revision, {"data": {"spec": {"template": {"spec": {"hostname": "as-the-manager-wrote-it"}}}}})
    world.settle()
    world.annotate(revision, {PINNED_REVISION_ANNOTATION: world.workload.annotations[PINNED_REVISION_ANNOTATION]})
    world.edit(minReadySeconds=0, revisionHistoryLimit=5)
    assert not world.workload.is_observed

    found, text = same_decisions(world, tmp_path)

    assert "keeping it so that no pod restarts" in str(found)
    assert hashlib.sha256(world.workload.revision_data(NEWEST_VERSION)).hexdigest()[:16] not in text


def test_an_invalid_env_value_stays_invalid(world, tmp_path):
    world.edit(
        template={
            "spec": {"containers": [{"name": "app", "env": [{"name": "A", "value": 5}, {"name": "B", "value": "b"}]}]}
        }
    )
    assert "must be a string" in str(same_decisions(world, tmp_path)[0])


def reporting_pod(report):
    [container] = containers()["spec"]["containers"]
    container["env"].append({"name": "KEY", "valueFrom": {"fieldRef": {"fieldPath": "metadata.annotations['key']"}}})
    short = container_hashes({"name": "app", "image": "shop:1", "tty": True}, NEWEST_VERSION)
    every = container_hashes(container, NEWEST_VERSION)
    numbers = {
        "whole": (every - short).pop(),
        "short": (every & short).pop(),
        "env": byte_list_hash(go_json([{"name": "KEY", "value": SECRET}])),
        "stale": 4_000_000_001,
    }
    hashes = dict(zip(("plainHash", "extractedEnvFromMetadataHash"), map(numbers.get, report), strict=True))
    text = json.dumps({"containers": [{"name": "app", "containerID": "c://1", "hashes": hashes}]})
    metadata = {"name": "web-1", "annotations": {"key": SECRET, RUNTIME_ANNOTATION: text}}
    status = {"containerStatuses": [{"name": "app", "containerID": "c://1", "imageID": "old", "image": "shop:0"}]}
    return Pod({"metadata": metadata, "spec": {"containers": [container]}, "status": status}), numbers


@pytest.mark.parametrize(
    ("report", "outstanding"),
    [
        (("whole", "env"), ""),
        (("short", "env"), ""),
        (("stale", "env"), IMAGE_PENDING),
        (("whole", "stale"), ENV_PENDING),
    ],
)
def test_the_daemons_hashes_say_the_same_and_confirm_no_guess(report, outstanding):
    pod, numbers = reporting_pod(report)
    state = InPlaceState("web-abc", 0, {"app": "old"}, updates_env=True)
    [copy] = masked([pod], NEWEST_VERSION, KINDS)
    assert unsettled(pod, state, Manager()) == unsettled(Pod(copy), state, Manager()) == outstanding
    assert not [name for name in ("whole", "env", "stale") if str(numbers[name]) in json.dumps(copy)]


def test_a_broken_report_stays_broken():
    pod, numbers = reporting_pod(("whole", "env"))
    pod.metadata["annotations"][RUNTIME_ANNOTATION] += "}"
    [copy] = masked([pod], NEWEST_VERSION, KINDS)
    assert unsettled(Pod(copy), InPlaceState("web-abc", 0), Manager()) == UNREADABLE_REPORT
    assert str(numbers["whole"]) not in json.dumps(copy)
