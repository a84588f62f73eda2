import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.common.text import counted, printable, some_of


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("café 名前", "café 名前"),
        ("a\nb", r"a\nb"),
        ("\x1b[2J", r"\x1b[2J"),
        ("\u202ex", r"\u202ex"),
        ("\ud800", r"\ud800"),
    ],
)
def test_what_a_terminal_would_obey_is_escaped(text, shown):
    assert printable(text) == shown


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1))
def test_any_text_becomes_one_line(text):
    assert len(printable(text).splitlines()) == 1


def test_only_one_is_singular():
    assert [counted(number, "pod") for number in range(3)] == ["0 pods", "1 pod", "2 pods"]


def test_a_long_list_is_cut_and_the_rest_counted():
    assert some_of(list("abc")) == "a, b, c"
    assert some_of(list("abcde")) == "a, b, c and 2 more"
