"""No text gets through a dump unless it is on the allow-list."""

import base64
import copy
import gzip
import json
import re
from itertools import count

import pytest

from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.formats.dump.masks import holds_masks, is_masked
from kubectl_kruise.formats.dump.rules import Rules
from kubectl_kruise.formats.manifests import read_objects
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.in_place_record import GRACE_ANNOTATION, ContainerChanges, InPlaceChange
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION, Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.model.template import schema, table
from kubectl_kruise.model.upstream import ControllerDeployment
from tests.support.dumps import SAMPLE
from tests.support.manifests import cloneset
from tests.support.world import World

RULES = Rules(KINDS)
SECRET = "s3cr3t/p@ss"


def pod(env=None, *, annotations=None, message="", **container):
    variables = [{"name": name, "value": value} for name, value in (env or {"PASSWORD": SECRET}).items()]
    return {
        "kind": "Pod",
        "metadata": {"name": "web-1", "annotations": annotations or {}},
        "spec": {"containers": [{"name": "app", "image": "shop:1.2.34", "env": variables, **container}]},
        "status": {"conditions": [{"type": "Ready", "message": message}]},
    }


def mask(*objects, view=Pod):
    return masked([view(each) for each in objects], NEWEST_VERSION, KINDS)


def values(item):
    return [each.get("value") for each in item["spec"]["containers"][0]["env"]]


def message(item):
    return item["status"]["conditions"][0]["message"]


def test_equal_values_get_equal_masks_wherever_they_stand():
    one, other = mask(pod({"A": "x", "B": "y"}), pod({"C": "x"}, args=["x"], annotations={"note": "x"}))
    assert values(one)[0] == values(other)[0] != values(one)[1]
    assert json.dumps(other).count(values(one)[0]) == 3


def test_each_dump_has_its_own_masks():
    assert values(mask(pod())[0]) != values(mask(pod())[0])


def test_a_mask_tells_nothing_of_the_length():
    assert len(set(map(len, values(mask(pod({"A": "x", "B": "y" * 5000}))[0])))) == 1


def test_the_original_is_left_alone():
    original = pod(annotations={"note": SECRET})
    before = copy.deepcopy(original)
    assert holds_masks(mask(original)[0])
    assert original == before
    assert not holds_masks(original)


def test_empty_values_and_references_stay():
    original = pod({"EMPTY": ""})
    original["spec"]["containers"][0]["env"].append({"name": "B", "valueFrom": {"secretKeyRef": {"name": "db"}}})
    assert mask(original) == [original]


def test_a_variable_that_kruise_reads_keeps_its_number():
    [result] = mask(pod({"KRUISE_CONTAINER_PRIORITY": "0", "OTHER": "0"}))
    assert [is_masked(each) for each in values(result)] == [False, True]


def test_a_number_stays_a_number_so_that_the_spec_stays_invalid():
    [result] = mask(pod({"PIN": 987654321987}, args=[987654321987]))
    assert isinstance(values(result)[0], int)
    assert "987654321987" not in json.dumps(result)


@pytest.mark.parametrize(
    "env", [{"PASSWORD": SECRET}, [f"PASSWORD={SECRET}"], f"PASSWORD={SECRET}", [{"name": "A", "vaule": SECRET}]]
)
def test_a_misspelt_env_is_masked_too(env):
    original = pod()
    original["spec"]["containers"][0]["env"] = env
    assert SECRET not in json.dumps(mask(original))


@pytest.mark.parametrize("name", ["plain.yaml", "with-kruise-annotation.yaml"])
def test_no_secret_of_a_manifest_gets_through_any_copy_of_it(name):
    path = SAMPLE.parent / "masking" / name
    [manifest] = read_objects(str(path))
    manifest["metadata"]["namespace"] = cloneset()["metadata"].get("namespace", "shop")
    manifest["metadata"]["annotations"][LAST_APPLIED_ANNOTATION] = json.dumps(manifest)
    text = json.dumps(masked(list(World.running(manifest).snapshot), NEWEST_VERSION, KINDS))
    planted = set(re.findall(r"[A-Za-z]+\d?-\d{6}", path.read_text()))
    assert len(planted) == 10
    assert [each for each in planted if each in text] == []
    assert '"ControllerRevision"' in text


def planted(shape, numbers, path=""):
    """That shape of a pod template, with a secret in every string field, which ends in the field's path."""
    result = {}
    for name, field in schema.fields_of(shape, NEWEST_VERSION).items():
        if field.kind in table.SHAPES:
            value = planted(field.kind, numbers, f"{path}.{name}")
        elif field.kind == "string":
            value = f"planted{next(numbers)}:{path}.{name}"
        else:
            continue
        result[name] = [value] if field.collection is list else {"key": value} if field.collection else value
    return result


def test_only_names_labels_and_settings_get_through_a_template():
    template = planted("Template", count())
    workload = cloneset()
    workload["spec"]["template"] = template
    workload["metadata"]["annotations"] = {LAST_APPLIED_ANNOTATION: json.dumps(workload)}
    paths = re.findall(r"planted\d+:([\w.]+)", json.dumps(mask(workload, view=CloneSet)))
    names = "name|\\w+Name|namespaces?|serviceAccount|hostname|subdomain|image|uid|resourceVersion|finalizers|driver"
    labels = "labels|matchLabels|nodeSelector|key|operator|values|tolerations.value|effect|topologyKey|\\w+LabelKeys"
    settings = (
        "\\w+Policy|kind|apiVersion|apiGroup|type|protocol|scheme|medium|fieldPath|resource|conditionType|accessModes"
        "|volumeMode|cachingMode|storageMode|whenUnsatisfiable|managedFields.\\w+"
    )
    assert len(paths) > 100
    assert [path for path in paths if not re.search(rf"\.({names}|{labels}|{settings})$", path)] == []


def test_an_unknown_kind_shows_only_its_identity():
    class Gadget(Object):
        resource = Resource("example.com", "v1", "gadgets", "Gadget")

    raw = {"metadata": {"name": "g"}, "spec": {"name": SECRET, "image": SECRET}, "status": {"message": SECRET}}
    [result] = mask(raw, view=Gadget)
    assert SECRET not in json.dumps(result)
    assert result["metadata"] == {"name": "g"}


def test_an_unknown_field_is_masked_whatever_its_name():
    workload = cloneset(novelty={"name": SECRET, "type": [SECRET]}, pin="12345678")
    assert not re.search(f"{SECRET}|12345678", json.dumps(mask(workload, view=CloneSet)))


def test_every_rule_of_the_allow_list_exists():
    known = {*RULES.shapes, *table.SHAPES, "annotations", "clear", "flags", "manifest", "message", "number", "patch"}
    used = re.findall(r"[:+](\w+)", " ".join(RULES.shapes.values()))
    assert {*used, *RULES.annotations.values()} - known == {"secret", "pinned"}


@pytest.mark.parametrize("key", [key for key, rule in RULES.annotations.items() if rule != "clear"])
@pytest.mark.parametrize("text", [SECRET, json.dumps({"note": SECRET}), "[" * 900 + json.dumps(SECRET) + "]" * 900])
def test_an_annotation_that_is_read_shows_only_what_is_read(key, text):
    assert SECRET not in json.dumps(mask(pod(annotations={key: text})))


def test_other_annotations_are_masked_whole():
    packed = base64.b64encode(gzip.compress(json.dumps(pod()).encode())).decode()
    [result] = mask(pod(annotations={"a": packed, "apps.kruise.io/note": "x", "checksum/config": "0123abcd"}))
    assert all(map(is_masked, result["metadata"]["annotations"].values()))


def test_what_tells_who_applied_a_workload_stays():
    workload = cloneset()
    workload["metadata"] |= {
        "labels": {"app.kubernetes.io/managed-by": "Helm", "helm.toolkit.fluxcd.io/name": "shop"},
        "annotations": {
            "meta.helm.sh/release-name": "shop",
            "helm.sh/resource-policy": "keep",
            "argocd.argoproj.io/tracking-id": "shop:apps.kruise.io/CloneSet:shop/web",
            "kustomize.toolkit.fluxcd.io/prune": "disabled",
        },
        "managedFields": [
            {
                "manager": "helm",
                "operation": "Apply",
                "time": "2025-01-31T09:00:00Z",
                "fieldsV1": {"f:metadata": {"f:finalizers": {".": {}, 'v:"a.io/b"': {}}}, "f:spec": {"f:replicas": {}}},
            }
        ],
    }
    assert mask(workload, view=CloneSet) == [workload]


def test_managed_fields_name_an_item_by_its_mask():
    original = pod(volumeMounts=[{"name": "data", "mountPath": SECRET}])
    mounts = {"f:volumeMounts": {f'k:{{"mountPath":"{SECRET}"}}': {}}}
    original["metadata"]["managedFields"] = [{"fieldsV1": {"f:spec": {"f:containers": {'k:{"name":"app"}': mounts}}}}]
    [result] = mask(original)
    container = result["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]["f:containers"]['k:{"name":"app"}']
    assert container == {"f:volumeMounts": {f'k:{{"mountPath":"{values(result)[0]}"}}': {}}}


def test_the_last_applied_manifest_stays_comparable_with_its_object():
    applied = json.dumps(pod({"PASSWORD": SECRET, "GONE": "pw"})) + "\n"
    [result] = mask(pod(annotations={LAST_APPLIED_ANNOTATION: applied}))
    kept, gone = values(json.loads(result["metadata"]["annotations"].popitem()[1]))
    assert [kept] == values(result)
    assert is_masked(gone)


def test_a_change_that_waits_for_its_grace_period_is_masked_inside():
    def change(value):
        maps = {"annotations": {"dsn": value}, "labels": {"tier": "web"}}
        return InPlaceChange("web-abc", ContainerChanges({"app": "shop:2"}, {"app": maps}), maps, 5)

    [result] = mask(pod(annotations={GRACE_ANNOTATION: change(SECRET).encode()}))
    assert Pod(result).in_place.grace == change(values(result)[0])


def test_the_managers_flags_read_the_same():
    args = ["--cloneset-scaling-exclude-preparing-delete", f"--token={SECRET}", "--key", SECRET]
    args += ["--feature-gates", "CloneSetShortHash=true", "--leader-election-id=other"]
    container = {"name": "manager", "image": "kruise-manager:v1.8.2", "command": ["/manager"], "args": args}
    raw = {
        "metadata": {"name": "kruise-controller-manager"},
        "spec": {"template": {"spec": {"containers": [container]}}},
    }
    [result] = mask(raw, view=ControllerDeployment)
    assert SECRET not in json.dumps(result)
    for flag in ("cloneset-scaling-exclude-preparing-delete", "feature-gates", "leader-election-id"):
        assert ControllerDeployment(result).flag_values(flag) == ControllerDeployment(raw).flag_values(flag) != []


@pytest.mark.parametrize(
    "text",
    [
        "0/3 nodes are available: 1 Insufficient memory, 2 node(s) had untolerated taint {dedicated: true}.",
        "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector.",
        'pods "web-x7k2p" is forbidden: exceeded quota: compute, requested: limits.memory=512Mi, used: pods=10',
        'Internal error occurred: failed calling webhook "verdict.example.org": failed to call webhook: Post '
        '"https://10.96.0.12:9876/mutate-pod?timeout=30s": dial tcp 10.96.0.12:9876: connect: connection refused',
        'Back-off pulling image "shop:1.2.34"',
        'secret "db-credentials" not found',
        "back-off 5m0s restarting failed container=app",
        '[{"userAgent":"Lifecycle","key":"preUpdateHook"},{"userAgent":"Mesh","key":"drain"}]',
    ],
)
def test_what_kubernetes_says_stays_even_if_a_value_is_like_it(text):
    [result] = mask(pod({"A": "1", "B": "memory", "C": "1.2.34", "D": "9876"}, message=text))
    assert message(result) == text


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        (SECRET, f'admission denied: "{SECRET}" is invalid', 'admission denied: "MASK" is invalid'),
        ("4711", 'Invalid value: "4711": no', 'Invalid value: "MASK": no'),
        ("swordfish", "probe failed for swordfish", "probe failed for MASK"),
        ("the node is down 12", "got the node is down 12, want none", "got MASK, want none"),
        ("db-credentials", 'secret "db-credentials" not found', 'secret "MASK" not found'),
    ],
)
def test_a_value_in_a_message_gets_its_mask(value, text, expected):
    [result] = mask(pod({"A": value}, message=text))
    assert message(result) == expected.replace("MASK", values(result)[0])


@pytest.mark.parametrize(
    "text",
    [
        "env:\n- name: OLD\n  value: hunter2\n",
        'Env: []core.EnvVar{{Name: "OLD", Value: "hunter2"}}',
        "Readiness probe failed: cannot connect to postgres://app:hunter2@db/x",
        'Readiness probe failed: Get "http://10.0.0.1:80/health?key=hunter2": connection refused',
        "Exec lifecycle hook ([sh -c drain --token hunter2]) failed",
        "the request 4111-1111-1111-1111 was denied",
        "the request 411122 was denied",
    ],
)
def test_a_secret_that_only_a_message_holds_is_masked(text):
    assert not re.search("hunter|4111", message(mask(pod(message=text))[0]))
