import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.common.times import format_duration, format_time, parse_duration, parse_time


@pytest.mark.parametrize(
    ("value", "instant"),
    [
        ("1970-01-02T00:00:00Z", 86400),
        ("1970-01-01T02:00:00.250000000+02:00", 0.25),
        ("2024-13-45T00:00:00Z", None),
        ("2024-01-01", None),
        (7, None),
    ],
)
def test_a_timestamp_is_read_or_counts_as_absent(value, instant):
    assert parse_time(value) == instant


def test_times_are_written_in_utc():
    assert format_time(86400.5) == "1970-01-02T00:00:00Z"
    assert format_time(86400.5, microseconds=True) == "1970-01-02T00:00:00.500000Z"


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1m30s", 90), ("1.5h", 5400), ("250ms", 0.25), ("0", 0)])
def test_durations_are_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "m", "-5s", "5d", "1m30", "5 m", "nan", "²", "9" * 5000])
def test_anything_else_is_not_a_duration(text):
    with pytest.raises(ValueError, match="is not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"), [(-3, "0s"), (59.9, "59s"), (310, "5m10s"), (3601, "1h"), (273600, "3d4h")]
)
def test_a_duration_shows_its_two_largest_units(seconds, text):
    assert format_duration(seconds) == text


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789.hmsunµ-", max_size=8))
def test_any_text_is_a_duration_or_refused(text):
    try:
        seconds = parse_duration(text)
    except ValueError:
        return
    assert 0 <= seconds < float("inf")
