"""One table of spellings, for every command that takes a target."""

import json

import pytest

from kubectl_kruise.common.errors import UserError
from tests.support.daemonsets import daemonset
from tests.support.dumps import opened, plain_list, saved
from tests.support.manifests import cloneset
from tests.support.statefulsets import statefulset

OBJECTS = [
    *(cloneset(name) for name in ("web", "daemon")),
    *(statefulset(name) for name in ("web", "db", "twin")),
    *(daemonset(name) for name in ("agent", "twin")),
]
SPELLINGS = {
    "web": ["cloneset/web"],
    "clone web": ["cloneset/web"],
    "asts/web": ["asts/web"],
    "StatefulSet.v1beta1.apps.kruise.io db": ["asts/db"],
    "db": ["asts/db"],
    "agent": ["ads/agent"],
    "asts": ["asts/db", "asts/twin", "asts/web"],
    "ads": ["ads/agent", "ads/twin"],
    # It spells a kind too, but a CloneSet has this name.
    "daemon": ["cloneset/daemon"],
}
AMBIGUOUS = "write asts/twin or ads/twin"


@pytest.fixture
def path(tmp_path):
    return saved(tmp_path, plain_list(OBJECTS))


@pytest.mark.parametrize(("target", "meant"), SPELLINGS.items())
def test_a_target_in_a_dump(path, target, meant):
    assert list(map(repr, opened(path, *target.split()).workloads)) == meant


def test_a_kind_alone_goes_with_all_namespaces(path):
    assert list(map(repr, opened(path, "ads", all_namespaces=True).workloads)) == SPELLINGS["ads"]


@pytest.mark.parametrize(("target", "complaint"), [("twin", AMBIGUOUS), ("ghost", 'cloneset "ghost" not found')])
def test_a_name_that_is_not_of_one_object_is_refused(path, target, complaint):
    with pytest.raises(UserError, match=complaint):
        opened(path, target)


def test_commands_read_a_target_alike_and_none_that_edits_guesses_its_kind(cluster):
    for manifest in OBJECTS:
        cluster.create(manifest)
    for target in ("db", "asts", "daemon"):
        shown = json.loads(cluster.kruise(f"status {target} -o json").stdout)["workloads"]
        assert [each["name"] for each in shown] == [each.partition("/")[2] for each in SPELLINGS[target]]
    for command in ("dump", "history", "rollout history", "rollout status --watch=false"):
        assert cluster.kruise(f"{command} db").returncode == 0
        assert AMBIGUOUS in cluster.kruise(f"{command} twin", check=False).stderr
    for command in ("rollout restart", "history truncate", "release abort", "reconcile --dry-run"):
        assert '"db" not found' in cluster.kruise(f"{command} db", check=False).stderr
