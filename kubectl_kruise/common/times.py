"""Instants (seconds since the epoch) and durations, as the API and kubectl write them."""

import re
from datetime import datetime, timezone
from functools import lru_cache

_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)
_DURATION_PART = re.compile(r"(\d{1,15}(?:\.\d{0,15})?|\.\d{1,15})(ns|us|µs|ms|s|m|h)", re.ASCII)
_UNIT_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


def parse_time(value: object) -> float | None:
    """Read an RFC 3339 timestamp. Anything else counts as absent, since anyone can write an annotation."""
    return _parse_timestamp(value) if isinstance(value, str) else None


# Pods made together share their timestamps, so even a small cache spares most of the parsing.
@lru_cache(maxsize=4096)
def _parse_timestamp(text: str) -> float | None:
    match = _TIMESTAMP.fullmatch(text)
    if not match:
        return None
    whole, fraction, zone = match.groups()
    try:
        return datetime.fromisoformat(whole + zone.replace("Z", "+00:00")).timestamp() + float(fraction or 0)
    except (ValueError, OverflowError):
        return None


# One pass stamps every pod with the same time.
@lru_cache(maxsize=64)
def format_time(instant: float, *, microseconds: bool = False) -> str:
    pattern = "%Y-%m-%dT%H:%M:%S.%fZ" if microseconds else "%Y-%m-%dT%H:%M:%SZ"
    return datetime.fromtimestamp(instant, timezone.utc).strftime(pattern)


def parse_duration(text: str) -> float:
    """Read `90s`, `1m30s` or bare seconds. Raises ValueError."""
    written = f"{text}s" if text.isdigit() else text
    parts = _DURATION_PART.findall(written)
    if not parts or "".join(number + unit for number, unit in parts) != written:
        raise ValueError(f"{text!r} is not a duration; write it like 30s, 5m or 1h30m")
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)


def format_duration(seconds: float) -> str:
    """The two largest units, such as `45s`, `5m10s` or `3d4h`."""
    whole = max(int(seconds), 0)
    for size, unit, next_size, next_unit in ((86400, "d", 3600, "h"), (3600, "h", 60, "m"), (60, "m", 1, "s")):
        if whole >= size:
            rest = whole % size // next_size
            return f"{whole // size}{unit}" + (f"{rest}{next_unit}" if rest else "")
    return f"{whole}s"
