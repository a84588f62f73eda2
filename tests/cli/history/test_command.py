"""`history list`, `show` and `diff`. They read a dump as they read a cluster, so most cases use one."""

import json

import pytest
import yaml

from kubectl_kruise.cli.main import run
from kubectl_kruise.model.resources import CLONESETS
from kubectl_kruise.model.revision import short_hash
from tests.support.dumps import plain_list, saved
from tests.support.manifests import cloneset, new_image
from tests.support.world import World, played_once


@pytest.fixture
@played_once
def world():
    """Three revisions, held halfway between the last two."""
    world = World.running(cloneset())
    world.advance(3600)
    world.edit(new_image("shop:2"))
    world.settle()
    world.advance(90)
    world.annotate(world.workload, {"kubernetes.io/change-cause": "more logs"})
    container = {"name": "app", "image": "shop:3", "env": [{"name": "LOG", "value": "debug"}]}
    world.edit(template={"spec": {"containers": [container]}}, updateStrategy={"partition": 2})
    world.settle()
    return world


@pytest.fixture
def history(world, tmp_path, capsys):
    def history(line, status=0, objects=None):
        path = saved(tmp_path, plain_list(objects or world.snapshot))
        found = run(["history", *line.split(), "-f", path])
        output = capsys.readouterr()
        assert found == status, output
        history.stderr = output.err
        return output.err if status else output.out

    return history


def test_the_list_shows_who_uses_each_revision_and_what_it_changed(world, history):
    rows = [line.split(None, 6) for line in history("web").splitlines()]
    one, two, three = (each.name for each in world.revisions)
    assert rows[0] == ["cloneset/web", "in", "namespace", "default"]
    assert [[*row[:4], row[5], " ".join(row[6].split())] for row in rows[1:]] == [
        ["REVISION", "NAME", "ROLE", "PODS", "IMAGES", "CHANGED CHANGE-CAUSE"],
        ["1", one, "-", "0", "shop:1", "- -"],
        ["2", two, "current", "2", "shop:2", "image -"],
        ["3", three, "update", "1", "shop:3", "env, image more logs"],
    ]
    assert rows[2][4] == "1h1m"


@pytest.mark.parametrize("line", ["list web", "cloneset/web", "list clone web", "", "-A"])
def test_the_target_may_be_written_in_any_way(history, line):
    assert history(line) == history("web")


def test_the_list_as_data(world, history):
    document = json.loads(history("web -o json"))
    [workload] = document["workloads"]
    assert (workload["kind"], workload["namespace"], workload["name"]) == ("CloneSet", "default", "web")
    assert workload["revisions"][2] == {
        "revision": 3,
        "name": world.revisions[2].name,
        "roles": ["update"],
        "pods": 1,
        "created": world.revisions[2].metadata["creationTimestamp"],
        "images": ["shop:3"],
        "changed": ["spec.template.spec.containers[0].env", "spec.template.spec.containers[0].image"],
        "changeCause": "more logs",
    }
    assert yaml.safe_load(history("web -o yaml")) == document


def test_show_prints_the_newest_template_as_yaml(history):
    shown = history("show web")
    assert "# Cause:    more logs" in shown
    assert yaml.safe_load(shown)["spec"]["containers"][0]["image"] == "shop:3"
    assert json.loads(history("show web -o json"))["revision"]["template"] == yaml.safe_load(shown)


@pytest.mark.parametrize("line", ["web 2", "web {name}", "web {hash}", "cloneset web 2", "web --revision=2"])
def test_a_revision_goes_by_number_name_or_hash(world, history, line):
    name = world.revisions[1].name
    assert "image: shop:2" in history("show " + line.format(name=name, hash=short_hash(name)))


@pytest.mark.parametrize(
    ("revisions", "expected"),
    [("", (2, 3)), ("1", (1, 3)), ("3", (2, 3)), ("2 1", (2, 1)), ("--revision 1 --revision 2", (1, 2))],
)
def test_diff_shows_the_last_change_unless_told_otherwise(history, revisions, expected):
    document = json.loads(history(f"diff web {revisions} -o json"))
    assert (document["from"]["revision"], document["to"]["revision"]) == expected
    old, new = (f"shop:{number}" for number in expected)
    assert {"path": "spec.template.spec.containers[0].image", "from": old, "to": new} in document["changes"]


def test_diff_is_a_unified_diff(world, history):
    lines = history("diff web 1 2").splitlines()
    assert [line for line in lines if line[0] in "+-"] == [
        f"--- revision 1 ({world.revisions[0].name})",
        f"+++ revision 2 ({world.revisions[1].name})",
        "-  - image: shop:1",
        "+  - image: shop:2",
    ]
    assert history("diff web 2 2") == ""
    assert "the same template" in history.stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("show web 9", 'cloneset/web has no revision "9"; it has 3, 2, 1'),
        ("show", "name a workload"),
        ("show web 1 2", "too many revisions: 1 2"),
        ("diff web 1 2 --revision 3", "too many revisions"),
        ("api", 'cloneset "api" not found in any namespace; it holds web in default'),
        ("web -n other", "not found in namespace other"),
        ("truncate web", "a dump cannot be truncated; add --dry-run"),
        ("truncate web --dry-run --keep -1", "--keep"),
    ],
)
def test_a_mistake_gets_one_line(history, line, complaint):
    [error] = history(line, status=1).splitlines()
    assert complaint in error


def test_a_short_history_says_why_there_is_nothing_to_compare(history):
    assert "has only one revision" in history("diff web", 1, World.running(cloneset()).snapshot)
    never_run = World(cloneset()).workload.raw
    assert "has no revisions" in history("show web", 1, [never_run | {"status": {"replicas": 0}}])
    # With no status at all, it may have been saved by hand, and its revisions left out.
    assert "the file holds none" in history("show web", 1, [never_run])


def test_a_name_in_two_namespaces_needs_n(world, history):
    twin = world.workload.raw | {"metadata": world.workload.metadata | {"namespace": "other", "uid": "twin"}}
    assert "choose one with -n" in history("show web", 1, [*world.snapshot, twin])
    assert "shop:3" in history("show web -n default", 0, [*world.snapshot, twin])


def test_text_from_the_cluster_stays_text(world, history):
    world.annotate(world.revisions[2], {"kubernetes.io/change-cause": "one\ntwo\x1b[2J"})
    world.patch(world.revisions[2], {"data": {"spec": {"template": {"spec": {"hostname": "\x1b[2J\u202e"}}}}})
    for line in ("web", "show web", "diff web"):
        assert not set("\x1b\u202e") & set(history(line))
    assert r"one\ntwo\x1b[2J" in history("web")


def test_what_a_file_lacks_is_unknown_and_never_zero(world, history):
    without_pods = [world.workload, *world.revisions]
    assert json.loads(history("web -o json", 0, without_pods))["workloads"][0]["revisions"][0]["pods"] is None
    assert "its pods are unknown" in history("truncate --dry-run --keep 0", 1, without_pods)
    assert "with controllerrevisions" in history("web", 1, [world.workload, *world.pods])


def test_a_revision_without_a_template_is_listed_but_not_shown(world, history):
    world.patch(world.revisions[0], {"data": {"spec": "odd"}})
    assert world.revisions[0].name in history("web")
    assert "holds no readable pod template" in history("diff web 1", 1)


def test_truncation_can_be_previewed_on_a_dump(world, history):
    assert history("truncate --dry-run --keep 0") == (
        f"cloneset/web in default: would delete {world.revisions[0]} (revision 1 is unused and beyond the 0 to keep)\n"
    )


def test_a_cluster_is_read_even_without_the_right_to_list_pods(cluster):
    cluster.create(cloneset(replicas=2))
    cluster.kruise("reconcile web --until-settled")
    cluster.patch(CLONESETS, "web", new_image("shop:2", updateStrategy={"partition": 1}))
    cluster.kruise("reconcile web --until-settled")
    rules = [{"apiGroups": ["apps", "apps.kruise.io"], "resources": ["*"], "verbs": ["get", "list"]}]

    def pods(result):
        return [each["pods"] for each in json.loads(result.stdout)["workloads"][0]["revisions"]]

    assert pods(cluster.kruise("history web -o json")) == [1, 1]
    assert "+  - image: shop:2" in cluster.kruise("history diff web").stdout
    limited = cluster.kruise("history web -o json", kubeconfig=cluster.user(rules))
    assert pods(limited) == [None, None]
    assert "pods are unknown" in limited.stderr
