import codecs
import io
import json
import os

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.formats.manifests import dump_yaml, limits, load_documents, read_documents, read_objects

POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "annotations": {"note": "café\nau lait\n"}}}
POD_YAML = """\
apiVersion: v1
kind: Pod
metadata:
  annotations:
    note: |
      café
      au lait
  name: a
"""
ALIAS_BOMB = "a0: &a0 [lol]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9))
DEEP_BY_ALIAS = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.fixture(params=["with libyaml", "without libyaml"])
def _either_parser(request, monkeypatch):
    if request.param == "without libyaml":
        monkeypatch.delattr(yaml, "CBaseLoader", raising=False)
        monkeypatch.delattr(yaml, "CSafeDumper", raising=False)


def load(text):
    return load_documents(text.encode() if isinstance(text, str) else text, "in.yaml")


@pytest.fixture
def saved(tmp_path):
    def save(value):
        (tmp_path / "in.json").write_text(json.dumps(value))
        return str(tmp_path / "in.json")

    return save


@pytest.mark.parametrize("text", [POD_YAML, f"# top\n---\n---\n{POD_YAML}---\n# end\n", json.dumps(POD, indent="\t")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(text, encoding, newline):
    assert load(text.replace("\n", newline).encode(encoding)) == [POD]


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[
            (text, text)
            for text in ("2024-01-01", "2024-13-45", "=", "22:22", "1.2.3", "1e999", "0x", "yEs", ".1_", "<<")
        ],
        *[("0644", 420), ("0o644", 420), ("08", 8), ("1e3", 1000), ("1.0", 1), ("1_000", 1000), ("0x1F", 31)],
        *[("y", True), ("N", False), ("on", True), ("~", None), ("", None), (".5", 0.5), ("'1'", "1")],
        *[("!!str 1", "1"), ("!!int '1'", 1), ("!!binary aGk=", "hi"), ("!!python/name:os.system x", "x")],
        ("{1: a, on: b, 1.5: c}", {"1": "a", "true": "b", "1.5": "c"}),
        ("{a: 1, a: 2}", {"a": 2}),
        ("{a: 0, <<: [{a: 1, b: 1}, {a: 2, c: 2}], b: 3}", {"a": 1, "c": 2, "b": 3}),
    ],
)
def test_scalars_mean_what_they_mean_to_kubectl(text, value):
    assert repr(load(f"key: {text}\n")) == repr([{"key": value}])


@pytest.mark.parametrize(
    "data",
    [
        b'{"a":1.0}{"b":2}',
        b'{"a":1}\n---\n{"b":2}\n',
        b'{"a":1,} # one\n---\n{b: 2}',
        b"a: 1\n---\n" + codecs.BOM_UTF8 + b"b: 2\n",
    ],
)
def test_documents_follow_each_other(data):
    assert repr(load(data)) == repr([{"a": 1}, {"b": 2}])


def test_a_block_on_an_unfinished_last_line_still_ends_with_a_newline():
    assert load("script: |\n  run") == [{"script": "run\n"}]


def test_uses_of_an_anchor_are_separate_copies():
    [document] = load("a: &x {list: [1]}\nb: *x\n")
    document["a"]["list"].append(2)
    assert document["b"] == {"list": [1]}


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\n---\nb: hunter2: c\n", "line 3: not valid YAML: mapping values"),
        ("a:\n\tb: hunter2\n", "line 2: not valid YAML: indented with a tab"),
        ('a: "hunter2\nb: 1\n', "that starts on line 1"),
        ("```yaml\na: 1\n```\n", "line 1: not valid YAML: a Markdown fence"),
        ("a:\u00a0hunter2\nb: 1\n", "no-break space"),
        ("a: *hunter2\n", "line 1: an alias has no anchor"),
        ("a: !hunter2!x 1\n", "line 1: not valid YAML"),
        ("a: !!int hunter2\n", "line 1: a value does not fit"),
        ("a: &x [*x]\n", "line 1: an alias refers to the value that contains it"),
        ("a: 1\nb: .inf\n", "line 2: infinity"),
        ("a: {{ hunter2 }}\n", "render it first"),
        ("a: 1\nb: hunter2\x00\n", "line 2: holds a control character"),
        (b"a: 1\nb: hunter2\xe9\n", "line 2: not valid UTF-8"),
        (b"\x1f\x8b\x08", "is compressed"),
        ('{"a": "hunter2"\n "b": 1}', "line 2: not valid JSON: expecting ','"),
        ('{"a":\n ["hunter2', "line 2: the JSON stops before its end"),
        pytest.param(ALIAS_BOMB, "aliases expand", id="alias bomb"),
        pytest.param(DEEP_BY_ALIAS, "levels deep", id="deep by alias"),
        pytest.param("[" * 200_000, "levels deep", id="deep flow"),
        pytest.param("- " * 200_000, "levels deep", id="deep block"),
        pytest.param('{"a":' * 200_000, "levels deep", id="deep JSON"),
    ],
)
def test_a_broken_file_gets_its_name_line_and_cause_but_is_never_quoted(text, message):
    with pytest.raises(UserError, match=r"^in\.yaml") as refusal:
        load(text)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("opening", ['{"a":', "{a: "])
def test_json_and_yaml_may_nest_equally_deep(opening):
    assert load(opening * limits.MAX_DEPTH + "1" + "}" * limits.MAX_DEPTH)
    with pytest.raises(UserError, match="levels deep"):
        load(opening * (limits.MAX_DEPTH + 1) + "1" + "}" * (limits.MAX_DEPTH + 1))


def test_a_file_or_a_pipe_past_the_size_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(POD_YAML.encode())))
    for path in (saved(POD), "-"):
        with pytest.raises(UserError, match="larger than the limit"):
            read_objects(path)


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(POD_YAML.encode("utf-16"))))
    assert read_objects("-") == [POD]


def test_lists_are_flattened_unless_documents_are_asked_for(saved):
    from_server = {"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": POD["metadata"]}]}
    listing = {"kind": "List", "items": [POD, from_server, {"kind": "List", "items": None}]}
    assert read_objects(saved(listing)) == [POD, POD]
    assert read_documents(saved(listing)) == [listing]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("text", "not a Kubernetes object"),
        ({**POD, "kind": None}, "kind is missing"),
        ({**POD, "apiVersion": 1}, "apiVersion must be a string"),
        ({"kind": "List", "items": [POD, {**POD, "metadata": "a"}]}, r"items\[1\]: metadata must be a map"),
        ({"kind": "List", "items": 1}, "items must be a list"),
    ],
)
def test_what_is_not_an_object_is_refused(saved, value, message):
    with pytest.raises(UserError, match=message):
        read_objects(saved(value))


@pytest.mark.parametrize(("name", "message"), [("absent", "no such file"), ("", "it is a folder")])
def test_a_path_that_is_no_file_is_explained(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        read_objects(str(tmp_path / name))


def test_a_file_that_may_not_be_read_is_explained(tmp_path):
    path = tmp_path / "locked.yaml"
    path.touch(mode=0)
    if os.access(path, os.R_OK):
        pytest.skip("this user may read any file")
    with pytest.raises(UserError, match="permission denied"):
        read_objects(str(path))


@pytest.mark.usefixtures("_either_parser")
def test_yaml_is_laid_out_as_kubectl_lays_it_out():
    shared = {"b": [], "a": None}
    assert dump_yaml(POD) == POD_YAML
    assert dump_yaml({"y": [shared, shared, "08", "2024-01-01"]}) == (
        '"y":\n- a: null\n  b: []\n- a: null\n  b: []\n- "08"\n- "2024-01-01"\n'
    )


TRICKY_TEXT = st.text("0123456789.e_-+:xyn~<#' \n\r\t\x85", max_size=6) | st.text(max_size=6)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e9, 1e9) | TRICKY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_TEXT, inner, max_size=3),
    max_leaves=8,
)
YAML_PIECES = [
    *"[]{}:,-?|>\"'#\n\t \\%",
    "a",
    ": ",
    "- ",
    "&a ",
    "*a",
    "<<",
    "!!int ",
    "---\n",
    '{"a":',
    "1",
    "\\ud800",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(JSON_VALUES)
def test_what_is_written_reads_back_the_same(value):
    assert load(dump_yaml({"key": value})) == [{"key": value}]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(YAML_PIECES), max_size=12).map("".join) | st.binary(max_size=12))
def test_any_bytes_are_refused_or_give_json_values(data):
    try:
        documents = load(data)
    except UserError:
        return
    assert json.loads(json.dumps(documents, allow_nan=False)) == documents
