import json
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.hashes import byte_list_hash, revision_hash
from kubectl_kruise.model.template import (
    canonical_template,
    container_hashes,
    differences,
    dropped_fields,
    format_path,
    pvc_templates_hash,
    revision_data,
    template_of,
    validate_template,
    with_webhook_defaults,
)
from kubectl_kruise.model.template.schema import fields_of
from kubectl_kruise.model.template.table import SHAPES
from tests.support import recordings

VERSIONS = [(1, 6), (1, 7), (1, 8), (1, 9), (1, 10)]
RECORDED_VERSION = (1, 6)
APP = {"name": "app", "image": "nginx:1.27"}


def template(container=(), **spec):
    return {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [APP | dict(container)], **spec}}


@pytest.fixture(scope="module")
def recorded():
    return recordings.revisions("CloneSet", "StatefulSet", "DaemonSet")


def test_bytes_and_names_are_those_that_the_manager_recorded(recorded):
    assert {case["kind"] for case in recorded} == {"CloneSet", "StatefulSet", "DaemonSet"}
    for case in recorded:
        data = revision_data(case["storedSpec"]["template"], RECORDED_VERSION)
        assert data == go_json(case["revision"]["data"], version=RECORDED_VERSION), case["case"]
        if case["kind"] != "DaemonSet":
            assert case["revision"]["name"] == f"{case['submitted']['metadata']['name']}-{revision_hash(data, 0)}"


def test_defaults_are_those_that_the_webhook_stored_and_what_it_admitted_is_valid(recorded):
    admitted = [case for case in recorded if case["webhook"] and case["kind"] != "DaemonSet"]
    assert admitted
    for case in admitted:
        spec = case["submitted"]["spec"]
        stored = canonical_template(case["storedSpec"]["template"], RECORDED_VERSION)
        assert with_webhook_defaults(spec["template"], RECORDED_VERSION) == stored, case["case"]
        validate_template(stored, [claim["metadata"]["name"] for claim in spec.get("volumeClaimTemplates", [])])


@pytest.mark.parametrize("version", VERSIONS)
def test_the_smallest_template_has_known_bytes_and_hashes(version):
    data = revision_data(template(), version)
    assert data == (
        b'{"spec":{"template":{"$patch":"replace","metadata":{"creationTimestamp":null,"labels":{"app":"web"}},'
        b'"spec":{"containers":[{"image":"nginx:1.27","name":"app","resources":{}}]}}}}'
    )
    assert [revision_hash(data, count) for count in (0, 1)] == ["84786c7c5b", "84786c7c5c"]
    assert template_of(json.loads(data)) == canonical_template(template(), version)


@pytest.mark.parametrize("data", [None, [], {}, {"spec": 1}, {"spec": {"template": "x"}}])
def test_a_revision_may_hold_no_template(data):
    assert template_of(data) is None


@pytest.mark.parametrize(
    ("given_spec", "written"),
    [
        ({"hostNetwork": False, "nodeSelector": {}, "volumes": [], "hostname": "", "os": None, "HostPID": True}, {}),
        (
            {"priority": 0, "runtimeClassName": "", "affinity": {}},
            {"priority": 0, "runtimeClassName": "", "affinity": {}},
        ),
        ({"nodeSelector": {"a": None}, "tolerations": [None]}, {"nodeSelector": {"a": ""}, "tolerations": [{}]}),
        ({"overhead": {"cpu": 0.5}, "priority": 3.0}, {"overhead": {"cpu": "500m"}, "priority": 3}),
        ({"volumes": [{"projected": {}}]}, {"volumes": [{"name": "", "projected": {"sources": None}}]}),
    ],
)
def test_fields_vanish_stay_or_appear_by_their_type(given_spec, written):
    assert canonical_template({"spec": given_spec}, (1, 9))["spec"] == {"containers": None, **written}


def test_a_release_drops_the_fields_that_are_newer_than_it():
    newer = template({"restartPolicy": "Always", "lifecycle": {"preStop": {"sleep": {}}}}, resources={}, typo=1)
    paths = ["spec.containers[0].restartPolicy", "spec.containers[0].lifecycle.preStop.sleep", "spec.resources"]
    for known, version in enumerate(VERSIONS):
        assert dropped_fields(newer, version) == [*paths[known:], "spec.typo"]
    assert len({revision_data(newer, version) for version in VERSIONS}) == 4


@pytest.mark.parametrize(
    ("version", "alias", "claim"),
    [((1, 7), {}, {"source": {}}), ((1, 8), {"ip": ""}, {"source": {}}), ((1, 9), {"ip": ""}, {})],
)
def test_what_is_always_written_depends_on_the_version(version, alias, claim):
    spec = canonical_template(template(hostAliases=[{}], resourceClaims=[{"name": "gpu"}]), version)["spec"]
    assert (spec["hostAliases"], spec["resourceClaims"]) == ([alias], [{"name": "gpu", **claim}])


@pytest.mark.parametrize(
    ("container", "message"),
    [
        ({"env": [{"name": "PIN", "value": 1234}]}, "env[0].value: must be a string, not a number; put it in quotes"),
        ({"args": "secret"}, "args: must be a list, not a string"),
        ({"tty": "true"}, "tty: must be true or false, not a string; remove the quotes"),
        ({"ports": [{"hostPort": 2**31}]}, "ports[0].hostPort: must be a whole number that fits in 32 bits"),
        (
            {"resources": {"limits": {"a/b": "1GB"}}},
            "resources.limits[a/b]: must be a quantity, such as 2, 500m or 1.5Gi",
        ),
    ],
)
def test_a_wrong_type_is_named_by_path_without_its_value(container, message):
    with pytest.raises(InvalidField) as refusal:
        canonical_template(template(container), (1, 9))
    assert str(refusal.value) == f"spec.template.spec.containers[0].{message}"


def test_the_pvc_hash_counts_names_and_specs_in_any_order():
    sizes = {"requests": {"storage": "1024Mi"}, "limits": {"storage": "2Gi"}}
    claim = {
        "metadata": {"name": "pvc-1", "labels": {"a": "b"}},
        "spec": {"resources": sizes, "accessModes": ["ReadWriteOnce"]},
    }
    other = {"metadata": {"name": "logs"}}
    assert pvc_templates_hash([claim], (1, 9)) == "1129974074"
    assert pvc_templates_hash([claim, other], (1, 9)) == pvc_templates_hash([other, claim], (1, 9)) != "1129974074"
    assert pvc_templates_hash([], (1, 9)) == ""


def test_a_container_has_a_hash_for_old_kubelets_and_one_for_new():
    whole = byte_list_hash(b'{"name":"test_container","image":"foo/image:v1","resources":{}}')
    assert container_hashes({"image": "foo/image:v1", "name": "test_container"}, (1, 9)) == {0x8E45CBD0, whole}


@pytest.mark.parametrize(
    ("image", "policy"),
    [
        ("a", "Always"),
        ("a:latest", "Always"),
        ("registry:5000/a", "Always"),
        ("a:1", "IfNotPresent"),
        (f"a@sha256:{'0' * 64}", "IfNotPresent"),
        ("Not Valid", "IfNotPresent"),
    ],
)
def test_only_init_containers_get_their_pull_policy_from_the_tag(image, policy):
    spec = with_webhook_defaults(template({"image": image}, initContainers=[{"image": image}]), (1, 9))["spec"]
    assert (spec["containers"][0]["imagePullPolicy"], spec["initContainers"][0]["imagePullPolicy"]) == (
        "Always",
        policy,
    )


@pytest.mark.parametrize(
    ("version", "host_port", "pool"), [((1, 6), 80, "rbd"), ((1, 8), None, "rbd"), ((1, 9), None, None)]
)
def test_later_releases_default_less(version, host_port, pool):
    submitted = template({"ports": [{"containerPort": 80}]}, hostNetwork=True, volumes=[{"name": "v", "rbd": {}}])
    spec = with_webhook_defaults(submitted, version)["spec"]
    assert (spec["containers"][0]["ports"][0].get("hostPort"), spec["volumes"][0]["rbd"].get("pool")) == (
        host_port,
        pool,
    )


def test_differences_are_listed_by_position():
    old = template({"args": ["a"]}, hostname="h")
    new = template({"args": ["a", "b"], "image": "nginx:2"})
    new["metadata"]["labels"]["example.com/tier"] = "db"
    assert [format_path(path) for path in differences(old, new)] == [
        "metadata.labels[example.com/tier]",
        "spec.containers[0].args[1]",
        "spec.containers[0].image",
        "spec.hostname",
    ]


@pytest.mark.parametrize(
    ("invalid", "path"),
    [
        ({}, "spec.containers"),
        (template({"name": "App"}), "spec.containers[0].name"),
        (template({"image": ""}), "spec.containers[0].image"),
        (template(initContainers=[APP]), "spec.initContainers[0].name"),
        (template(volumes=[{"name": "v"}, {"name": "v"}]), "spec.volumes[1].name"),
        (template({"volumeMounts": [{"name": "data"}, {"name": "typo"}]}), "spec.containers[0].volumeMounts[1].name"),
        (template(restartPolicy="Never"), "spec.restartPolicy"),
        (template(activeDeadlineSeconds=0), "spec.activeDeadlineSeconds"),
        ({**template(), "metadata": {"labels": {"app": "a b"}}}, "metadata.labels.app"),
        ({**template(), "metadata": {"annotations": {"a b": ""}}}, "metadata.annotations[a b]"),
    ],
)
def test_everyday_mistakes_are_named(invalid, path):
    with pytest.raises(InvalidField) as refusal:
        validate_template(invalid, ["data"], "spec.template")
    assert refusal.value.path == f"spec.template.{path}"


def test_containers_can_be_left_unchecked():
    with pytest.raises(InvalidField, match="restartPolicy"):
        validate_template(template({"image": ""}, restartPolicy="Never"), containers=False)
    validate_template(template({"image": ""}), containers=False)


def every_field(shape, version):
    scalars = {"string": "x", "bool": True, "time": "2024-01-01T00:00:00Z", "quantity": "1"}
    filled = {}
    for name, field in fields_of(shape, version).items():
        value = every_field(field.kind, version) if field.kind in SHAPES else scalars.get(field.kind, 1)
        filled[name] = {None: value, list: [value], dict: {"key": value}}[field.collection]
    return filled


@pytest.mark.parametrize("version", VERSIONS)
def test_a_template_with_every_field_set_is_left_alone(version):
    full = every_field("Template", version)
    assert canonical_template(full, version) == full
    assert with_webhook_defaults(full, version) == full


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data(), st.sampled_from([None, "", "x", 0, 1.5, 2**70, float("nan"), True, [], [None], [[]], {}, {"a": {}}]))
def test_any_value_anywhere_is_refused_or_gives_a_stable_form(data, junk):
    damaged = parent = every_field("Template", (1, 9))
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else [0]))
        if not isinstance(parent[key], dict | list) or data.draw(st.integers(0, 5)) == 5:
            break
        parent = parent[key]
    parent[key] = junk
    before = deepcopy(damaged)
    try:
        canonical = canonical_template(damaged, (1, 9))
    except InvalidField:
        return
    assert canonical_template(canonical, (1, 9)) == canonical
    defaulted = with_webhook_defaults(damaged, (1, 9))
    assert with_webhook_defaults(defaulted, (1, 9)) == defaulted
    assert damaged == before
