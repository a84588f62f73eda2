from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.model.quantity import canonical_quantity, parse_quantity, rounded_up_to_milli


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1, "1"),
        (2.0, "2"),
        (0.5, "500m"),
        (0.00001, "10u"),
        (1e-7, "100e-9"),
        ("1000m", "1"),
        (1000, "1k"),
        ("1024Mi", "1Gi"),
        ("1.5Gi", "1536Mi"),
        ("0.1Gi", "107374182400m"),
        ("0.5Ki", "512"),
        ("0.1n", "1n"),
        ("-0.1n", "-1n"),
        ("0Gi", "0"),
        ("16Ei", "9223372036854775807"),
    ],
)
def test_a_quantity_is_written_with_the_largest_whole_suffix(value, text):
    assert canonical_quantity(value) == text


@pytest.mark.parametrize("text", ["1500m", "1000Mi", "1048576", "1e3", "1.500", "+1", "01", "01Gi"])
def test_some_spellings_are_kept(text):
    assert canonical_quantity(text) == text


@pytest.mark.parametrize(("value", "amount"), [("1.5Ki", 1536), (0.1, Fraction(1, 10)), ("1E", 10**18), ("1E2", 100)])
def test_amounts_are_exact(value, amount):
    assert parse_quantity(value) == amount


@pytest.mark.parametrize(("value", "text"), [("100u", "1m"), ("1.0001", "1001m"), ("1.500", "1.500")])
def test_defaulting_rounds_up_to_a_thousandth(value, text):
    assert rounded_up_to_milli(value) == text


@pytest.mark.parametrize(
    "value",
    ["", "1K", "1GB", "Ei", "NaN", "1_000", "1e3Ki", "1 Gi", "1e999999999", "9" * 9999, True, None, [], float("inf")],
)
def test_what_is_not_a_quantity_is_refused(value):
    with pytest.raises(ValueError, match=r"^must"):
        parse_quantity(value)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.from_regex(r"[-+]?[0-9]{0,6}(\.[0-9]{0,12})?([numkMG]|[KMGT]i|e-?[0-9]{1,12})?", fullmatch=True) | st.text())
def test_the_canonical_text_keeps_the_amount_and_is_stable(text):
    try:
        canonical = canonical_quantity(text)
    except ValueError:
        return
    assert parse_quantity(canonical) == parse_quantity(text)
    assert canonical_quantity(canonical) == canonical
