import pytest

from kubectl_kruise.kind_api.operands import operands_in


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["web"], [("", "web")]),
        (["asts"], [("asts", "")]),
        (["asts", "a", "b"], [("asts", "a"), ("asts", "b")]),
        (["asts,ads", "a"], [("asts", "a"), ("ads", "a")]),
        (["asts/a", "ads/b"], [("asts", "a"), ("ads", "b")]),
    ],
)
def test_each_form_gives_types_with_names(words, expected):
    assert operands_in(words, lambda word: word == "asts") == expected


@pytest.mark.parametrize(
    "words", [[], [""], ["asts", ""], ["asts/"], ["/a"], ["asts/a", "b"], ["a/b/c"], ["asts,", "a"]]
)
def test_an_unset_variable_or_a_mix_of_forms_names_nothing(words):
    assert operands_in(words, lambda word: True) == []
