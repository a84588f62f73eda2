import base64
import copy
import gzip
import json

import pytest

from kubectl_kruise.model.dump.masks import Masker, holds_masks, is_masked

SECRET = "s3cr3t/p@ss"


def pod(env=None, *, annotations=None, labels=None, message="", **container):
    variables = [{"name": name, "value": value} for name, value in (env or {"PASSWORD": SECRET}).items()]
    return {
        "kind": "Pod",
        "metadata": {"name": "web-1", "annotations": annotations or {}, "labels": labels or {}},
        "spec": {"containers": [{"name": "app", "image": "shop:1.2.34", "env": variables, **container}]},
        "status": {"conditions": [{"type": "Ready", "message": message}]},
    }


def mask(*objects):
    masker = Masker(objects)
    return [masker.rewrite(each) for each in objects]


def values(item):
    return [each.get("value") for each in item["spec"]["containers"][0]["env"]]


def message(item):
    return item["status"]["conditions"][0]["message"]


def test_equal_values_get_equal_masks_and_others_do_not():
    one, other = mask(pod({"A": "x", "B": "y"}), pod({"C": "x"}))
    assert values(one)[0] == values(other)[0] != values(one)[1]
    assert all(map(is_masked, values(one)))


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


def test_a_number_stays_a_number_so_that_the_spec_stays_invalid():
    [value] = values(mask(pod({"PIN": 987654321987}))[0])
    assert isinstance(value, int)
    assert value != 987654321987


@pytest.mark.parametrize(
    "env", [{"PASSWORD": SECRET}, [f"PASSWORD={SECRET}"], f"PASSWORD={SECRET}", [{"name": "A", "vaule": SECRET}]]
)
def test_a_misspelt_env_is_masked_too(env):
    original = pod()
    original["spec"]["containers"][0]["env"] = env
    assert SECRET not in json.dumps(mask(original))


@pytest.mark.parametrize("key", ["initContainers", "ephemeralContainers"])
def test_every_list_of_containers_is_masked(key):
    original = pod()
    original["spec"] = {key: original["spec"]["containers"]}
    assert SECRET not in json.dumps(mask(original))


@pytest.mark.parametrize(
    "copies",
    [
        {"annotations": {"note": SECRET}},
        {"annotations": {"kubernetes.io/change-cause": f"rotate to {SECRET} today"}},
        {"annotations": {"example.com/config": json.dumps({"db": {"url": f"pg://app:{SECRET}@db"}})}},
        {"annotations": {"apps.kruise.io/inplace-update-state": json.dumps({"next": {"annotations": {"a": SECRET}}})}},
        {"message": f'admission denied: "{SECRET}" is too weak'},
        {"args": [f"--password={SECRET}"]},
        {"readinessProbe": {"httpGet": {"path": f"/?key={SECRET}", "httpHeaders": [{"name": "X", "value": SECRET}]}}},
        {"lifecycle": {"preStop": {"exec": {"command": ["sh", "-c", f"drain {SECRET}"]}}}},
    ],
)
def test_a_copy_gets_the_mask_of_its_value(copies):
    holder, other = mask(pod(), pod({"OTHER": ""}, **copies))
    assert SECRET not in json.dumps(other)
    assert values(holder)[0] in json.dumps(other)


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("1234", "kubectl set env cloneset/web A=1234", "kubectl set env cloneset/web A=MASK"),
        ("1234", "1234", "MASK"),
        ("abc", 'core.EnvVar{Name:"A", Value:"abc"}', 'core.EnvVar{Name:"A", Value:"MASK"}'),
        ("abc", 'Invalid value: "abc": no', 'Invalid value: "MASK": no'),
        ('say "hi"\nthere', r'got "say \"hi\"\nthere"', 'got "MASK"'),
        (SECRET, "url s3cr3t%2Fp%40ss", "url MASK"),
        (SECRET, "Basic " + base64.b64encode(SECRET.encode()).decode(), "Basic MASK"),
        ('{"token":"abc"}', '{"token":"abc"}', "MASK"),
        ("swordfish", "login failed for swordfish", "login failed for MASK"),
    ],
)
def test_a_copy_is_found_however_it_is_spelt(value, text, expected):
    [result] = mask(pod({"A": value}, message=text))
    assert message(result) == expected.replace("MASK", values(result)[0])


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("1", "0/1 nodes are available"),
        ("memory", "Insufficient memory"),
        ("true", "true"),
        ("1.2.34", 'Back-off pulling image "shop:1.2.34"'),
        (SECRET, 'env[0].name: Invalid value: "1BAD"'),
    ],
)
def test_a_chance_likeness_is_left_since_masking_it_would_give_the_value_away(value, text):
    [result] = mask(pod({"A": value}, message=text))
    assert message(result) == text
    assert is_masked(values(result)[0])


def test_a_label_called_env_and_annotations_that_steer_controllers_stay():
    metadata = {"labels": {"env": "prod"}, "annotations": {"controller.kubernetes.io/pod-deletion-cost": "100000"}}
    original = pod({"A": "prod", "B": "100000"}, **metadata)
    assert mask(original)[0]["metadata"] == original["metadata"]


def test_the_last_applied_manifest_stays_comparable_with_its_object():
    applied = json.dumps(pod({"PASSWORD": SECRET, "GONE": "pw"})) + "\n"
    [result] = mask(pod(annotations={"kubectl.kubernetes.io/last-applied-configuration": applied}))
    kept, gone = values(json.loads(result["metadata"]["annotations"].popitem()[1]))
    assert [kept] == values(result)
    assert is_masked(gone)


@pytest.mark.parametrize(
    "text",
    [
        "env:\n- name: OLD\n  value: former secret\n",
        "env:\n- name: OLD\n  value: 'former secret'\n",
        "env:\n- name: OLD\n  value: |\n    first\n    former secret\n- name: B\n",
        'Env: []core.EnvVar{{Name: "OLD", Value: "former secret"}}',
        r'patch "{\"env\":[{\"name\":\"OLD\",\"value\":\"former secret\"}]}" refused',
    ],
)
def test_a_value_that_only_text_still_holds_is_masked(text):
    result = message(mask(pod(message=text))[0])
    assert "former" not in result
    assert "secret" not in result
    assert "OLD" in result


def test_encoded_annotations_are_masked():
    manifest = json.dumps(pod()).encode()
    packed = {"plain": manifest, "gzip": gzip.compress(manifest)}
    [result] = mask(pod(annotations={key: base64.b64encode(data).decode() for key, data in packed.items()}))
    annotations = result["metadata"]["annotations"]
    assert values(json.loads(base64.b64decode(annotations["plain"]))) == values(result)
    assert is_masked(annotations["gzip"])


def test_json_too_deep_to_walk_is_masked_whole():
    [result] = mask(pod(annotations={"deep": "[" * 900 + json.dumps(SECRET) + "]" * 900}))
    assert SECRET not in json.dumps(result)
