import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.model.selectors import Selector

LABELS = {"app": "web", "shard": "7", "blank": ""}


def expression(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "app=web",
        " app == web ",
        "tier!=db",
        "app in (db, web)",
        "tier notin (db)",
        "app,!tier",
        "blank=",
        "shard>6",
    ],
)
def test_matches(text):
    assert Selector.parse(text).matches(LABELS)


@pytest.mark.parametrize(
    "text", ["app=db", "app!=web", "tier in (db)", "app notin (web)", "!blank", "tier=", "app,tier", "shard<7", "app>1"]
)
def test_does_not_match(text):
    assert not Selector.parse(text).matches(LABELS)


@pytest.mark.parametrize(
    "text", ["a=b,", ",", "a in b", "a in (b", "a=b=c", "a b", "!a=b", "a>x", "=b", "a=-", "a/b/c"]
)
def test_bad_text_is_refused(text):
    with pytest.raises(UserError, match="invalid selector"):
        Selector.parse(text)


def test_the_text_in_a_status_is_sorted_by_key_and_value():
    expressions = [
        expression("z", "DoesNotExist"),
        expression("b", "In", "y", "x"),
        expression("c", "NotIn", "x"),
        expression("a", "Exists"),
    ]
    selector = Selector.from_json({"matchLabels": {"m": "1"}, "matchExpressions": expressions}, "spec.selector")
    assert str(selector) == "a,b in (x,y),c notin (x),m=1,!z"
    assert selector.match_labels == {"m": "1"}
    assert not selector.is_empty


@pytest.mark.parametrize("value", [None, {}, {"matchLabels": {}, "matchExpressions": None}])
def test_a_selector_without_requirements_is_empty(value):
    assert Selector.from_json(value, "spec.selector").is_empty


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ("app=web", "s"),
        ({"matchLabels": {"v": 1}}, "s.matchLabels['v']"),
        ({"matchLabels": {"a b": "c"}}, "s.matchLabels"),
        ({"matchExpressions": [expression("a", "in", "b")]}, "s.matchExpressions[0].operator"),
        ({"matchExpressions": [expression("a", "In")]}, "s.matchExpressions[0].values"),
        ({"matchExpressions": [expression("a", "Exists", "b")]}, "s.matchExpressions[0].values"),
    ],
)
def test_an_invalid_selector_is_named_by_its_path(value, path):
    with pytest.raises(InvalidField) as refusal:
        Selector.from_json(value, "s")
    assert refusal.value.path == path


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["a", "b/c", "1", " in ", " notin ", *"=!(),<> \n\x1b"]), max_size=8).map("".join))
def test_any_text_is_refused_or_reads_back_from_its_own_spelling(text):
    try:
        selector = Selector.parse(text)
    except UserError:
        return
    assert Selector.parse(str(selector)) == selector
