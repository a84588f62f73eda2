"""Opening a dump: ours, or a plain List."""

import copy
import json
import random
import re
from collections import Counter

import pytest
import yaml

from kubectl_kruise.cli.main import run
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.formats.dump.header import HEADER_ANNOTATION, Header
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from tests.support.dumps import SAMPLE, decisions, first, opened, plain_list, sample, saved
from tests.support.manifests import cloneset
from tests.support.world import START, World


@pytest.fixture(scope="module")
def pristine():
    return json.dumps(sample())


@pytest.fixture
def document(pristine):
    return json.loads(pristine)


def with_header(document, **fields):
    annotations = document["metadata"]["annotations"]
    annotations[HEADER_ANNOTATION] = json.dumps(json.loads(annotations[HEADER_ANNOTATION]) | fields)
    return document


def test_the_sample_of_format_1_opens_whole(document):
    dump = opened(SAMPLE)
    assert {(each.resource.kind, each.namespace, each.name) for each in dump.snapshot} == {
        (each["kind"], each["metadata"].get("namespace", ""), each["metadata"]["name"]) for each in document["items"]
    }
    assert [str(each) for each in dump.workloads] == ["cloneset/web"]
    assert Header.of(document).is_masked
    assert (dump.context.manager.version, dump.context.server_version) == ((1, 8), (1, 34))
    assert dump.context.manager.has("CloneSetPartitionRollback")
    assert dump.context.now == parse_time(json.loads(document["metadata"]["annotations"][HEADER_ANNOTATION])["time"])
    assert not {Pod, PVC, Revision, Node, Lease} & dump.snapshot.unknown.keys()
    assert "controllerrevision" not in str(decisions(dump))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"\ufeff---\n---\n{text}---\n".encode(),
        lambda text: json.dumps(yaml.safe_load(text), indent="\t").encode(),
        lambda text: re.sub(r'"(\d{4}-\d\d-\d\d)T([\d:.]+)Z"\n', r"\1 \2+00:00\n", text).encode(),
    ],
    ids=["utf-16 and crlf", "mark and empty documents", "json with tabs", "times as a yaml library writes them"],
)
def test_a_dump_that_was_saved_again_gives_the_same_result(tmp_path, capsys, resave):
    (tmp_path / "again").write_bytes(resave(SAMPLE.read_text()))
    outputs = []
    for path in (SAMPLE, tmp_path / "again"):
        for line in ("status", "history", "reconcile --dry-run"):
            assert run([*line.split(), "-o", "json", "-f", str(path)]) == 0
        outputs.append(capsys.readouterr())
    assert outputs[0] == outputs[1]


def test_flags_override_the_recorded_manager():
    manager = opened(SAMPLE, kruise_version=(1, 7), feature_gates={"CloneSetShortHash": True}).context.manager
    assert (manager.version, manager.gates) == ((1, 7), {"CloneSetPartitionRollback": True, "CloneSetShortHash": True})


def test_what_the_writer_could_not_read_or_did_not_know_is_unknown(document, tmp_path):
    with_header(document, read=["pods"], unknown={"nodes": "no right"}, newField="is passed over")
    unknown = opened(saved(tmp_path, document)).snapshot.unknown
    assert unknown[Node] == "no right"
    assert Lease in unknown
    assert Pod not in unknown


def test_a_version_that_is_not_converted_is_remembered(document, tmp_path):
    with_header(document, unconvertedVersions={"clonesets.apps.kruise.io": ["v1beta1"]})
    assert opened(saved(tmp_path, document)).context.unconverted_versions[CloneSet] == ("v1beta1",)


@pytest.mark.parametrize(
    ("pvcs", "saved_views", "unknown"),
    [
        (True, (Pod, PVC, Revision), set()),
        (False, (Pod, Revision), set()),
        (True, (Pod, Revision), {PVC}),
        (False, (Pod,), {Revision}),
        (True, (), {Pod, PVC, Revision}),
    ],
)
def test_a_plain_list_proves_only_what_it_can(tmp_path, pvcs, saved_views, unknown):
    world = World.running(cloneset(pvcs=pvcs))
    objects = [each for each in world.snapshot if isinstance(each, (CloneSet, *saved_views))]
    found = opened(saved(tmp_path, plain_list(objects))).snapshot.unknown.keys()
    assert found & {CloneSet, Pod, PVC, Revision, Node, Lease} == unknown | {Node, Lease}


def test_now_is_the_newest_time_that_is_past(tmp_path):
    document = plain_list(World.running(cloneset()).snapshot)
    grace = {"deletionTimestamp": format_time(START + 900 + 3600), "deletionGracePeriodSeconds": 3600}
    first(document, "Pod")["metadata"] |= grace
    assert opened(saved(tmp_path, document)).context.now == START + 900


def test_a_plain_list_takes_the_manager_from_its_deployment_and_passes_over_other_kinds(tmp_path):
    container = {
        "name": "manager",
        "image": "kruise-manager:v1.7.3",
        "args": ["--feature-gates=CloneSetShortHash=true"],
    }
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "kruise-controller-manager", "namespace": "kruise-system", "uid": "1"},
        "spec": {"template": {"spec": {"containers": [container]}}},
    }
    others = [deployment | {"metadata": {"name": "shop"}}, {"apiVersion": "x.io/v1", "kind": "Pod", "metadata": {}}]
    dump = opened(saved(tmp_path, plain_list([*World(cloneset()).snapshot, deployment, *others])))
    assert dump.context.manager == Manager((1, 7), {"CloneSetShortHash": True}, is_inspected=True)
    assert set(map(str, dump.snapshot)) == {"cloneset/web", "deployment/kruise-controller-manager", "deployment/shop"}


def test_every_namespace_counts_unless_one_is_given(tmp_path):
    manifests = [cloneset(name) for name in ("web", "web", "api")]
    for manifest, namespace in zip(manifests, "bac", strict=True):
        manifest["metadata"] |= {"namespace": namespace, "labels": {"name": manifest["metadata"]["name"]}}
    path = saved(tmp_path, plain_list(World(*manifests).snapshot))

    def places(*target, **options):
        return "".join(each.namespace for each in opened(path, *target, **options).workloads)

    assert (places(), places("web"), places("web", namespace="b")) == ("abc", "ab", "b")
    assert (places(namespace="b", all_namespaces=True), places(selector="name=api")) == ("abc", "c")


@pytest.mark.parametrize(
    ("kind", "edit", "complaint"),
    [
        (
            "Pod",
            lambda pod: pod["metadata"].update(labels=["a"]),
            "pod/NAME in namespace shop: metadata.labels: must be a map",
        ),
        ("Pod", lambda pod: pod["metadata"]["labels"].update(v=1), "metadata.labels.v: must be a string"),
        ("Pod", lambda pod: pod["status"].update(conditions="x"), "status.conditions: must be a list"),
        ("Pod", lambda pod: pod["spec"]["containers"].append(None), "spec.containers[1]: must be a map"),
        ("Pod", lambda pod: pod["metadata"].pop("name"), "(a pod): metadata.name: is missing"),
        ("Pod", lambda pod: pod["metadata"].pop("namespace"), "metadata.namespace: is missing"),
        ("Pod", lambda pod: pod["metadata"].update(deletionTimestamp="today"), "deletionTimestamp: must be a time"),
        ("Pod", lambda pod: pod["metadata"].update(namespace="Shop"), "metadata.namespace: must be at most 63"),
        ("Pod", lambda pod: pod.update(kind="POD"), "kind: must be written Pod"),
        (
            "CloneSet",
            lambda item: item.update(apiVersion="apps.kruise.io/V1alpha1"),
            "apiVersion: must be written like",
        ),
        ("CloneSet", lambda item: item["status"].update(replicas="3"), "status.replicas: must be a whole number"),
        ("ControllerRevision", lambda item: item.update(revision=True), "revision: must be a whole number"),
    ],
)
def test_a_wrong_field_is_named_with_its_file_and_object(document, tmp_path, kind, edit, complaint):
    item = first(document, kind)
    name = item["metadata"]["name"]
    edit(item)
    with pytest.raises(UserError) as error:
        opened(saved(tmp_path, document))
    assert str(error.value).startswith(f"{tmp_path}/dump.json: ")
    assert complaint.replace("NAME", name) in str(error.value)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (lambda whole: json.dumps(whole | {"items": whole["items"] * 2}), "cloneset/web .* is in the file twice"),
        (lambda whole: json.dumps(whole) * 2, "holds 2 dumps"),
        (lambda whole: json.dumps(with_header(whole, format=2)), "reads only format 1; upgrade"),
        (lambda whole: json.dumps(with_header(whole, time="noon")), r"\.time: must be a time"),
        (lambda whole: json.dumps(with_header(whole, manager=[])), r"\.manager: must be a map"),
        (lambda whole: json.dumps(plain_list([first(whole, "Pod")])), "holds no cloneset"),
        (lambda whole: SAMPLE.read_text().partition("\nkind: List")[0], "as if it was cut short"),
        (lambda whole: f"// from the shop\n{json.dumps(whole)}", "line 1: not valid JSON: it starts with a comment"),
        (lambda whole: "", "holds no cloneset"),
    ],
)
def test_a_file_that_is_no_single_dump_is_refused(document, tmp_path, text, complaint):
    (tmp_path / "file").write_text(text(document))
    with pytest.raises(UserError, match=complaint):
        opened(tmp_path / "file")


ODD_VALUES = (None, "", "x", "\x1b", 0, -1, 2**63 - 1, 1.5, True, [], {}, ["x"], [None], [{}], {"x": 1}, {"x": {}})
ODD_TIMES = ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "1970-01-01T00:00:00Z")
COMMANDS = (
    "status -o wide",
    "reconcile --dry-run",
    "history",
    "history diff web",
    "history truncate --dry-run --keep 0",
)


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        if key != "fieldsV1":
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places_in(node[key])


def mangled(pristine, seed):
    chance, document = random.Random(seed), json.loads(pristine)
    parent, key = chance.choice(list(places_in(document)))
    if chance.random() < 0.15:
        del parent[key]
    else:
        is_time = parse_time(parent[key]) is not None and chance.random() < 0.5
        parent[key] = copy.deepcopy(chance.choice(ODD_TIMES if is_time else ODD_VALUES))
    if chance.random() < 0.3:
        document.pop("metadata", None)
    return document


@pytest.mark.slow
def test_no_edit_of_a_dump_ends_in_a_traceback(pristine, tmp_path, capsys):
    statuses = Counter()
    for seed in range(250):
        path = saved(tmp_path, mangled(pristine, seed))
        for line in COMMANDS:
            status = run([*line.split(), "-f", path])
            statuses[status] += 1
            assert status == 0 or capsys.readouterr() != ("", ""), (seed, line)
            capsys.readouterr()
    assert statuses.keys() == {0, 1}
