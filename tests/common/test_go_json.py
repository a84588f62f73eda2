import pytest

from kubectl_kruise.common.go_json import go_json


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"é": 1, "b": [True, None], "B": {}, "$": 1.0}, '{"$":1,"B":{},"b":[true,null],"é":1}'),
        ("<a&b>\u2028", r'"\u003ca\u0026b\u003e\u2028"'),
        ('/\x7f\x1b\n"\ud800', '"/\x7f\\u001b\\n\\"\ufffd"'),
        ([2**53 + 1, 2**63 - 1, 1e21, 1e-7], "[9007199254740992,9223372036854776000,1e+21,1e-7]"),
    ],
)
def test_values_are_written_as_go_spells_them(value, text):
    assert go_json(value) == text.encode()


def test_backspace_and_form_feed_have_short_escapes_only_since_1_8():
    assert go_json("\b\f\\b", version=(1, 7)) == rb'"\u0008\u000c\\b"'
    assert go_json("\b\f\\b", version=(1, 8)) == rb'"\b\f\\b"'


def test_a_typed_value_keeps_its_order_and_its_large_integers():
    assert go_json({"b": 2**53 + 1, "a": 0}, sort_keys=False) == b'{"b":9007199254740993,"a":0}'
