"""Reads a controller's command line, and the version and feature gates as people and manifests write them."""

import re
from collections.abc import Sequence

OLDEST_VERSION = (1, 6)


def flag_values(words: Sequence[str], name: str) -> list[str]:
    """Every value given to this flag. A flag that stands alone is `true`."""
    values = []
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        flag, has_value, value = word.lstrip("-").partition("=")
        if word.startswith("-") and flag == name:
            values.append(value if has_value else "true" if following.startswith("-") else following)
    return values


def version_in(text: str) -> tuple[int, int] | None:
    """Read `1.8`, `v1.8.3` or `1.9.0-alpha1`, however old."""
    match = re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})([.+-][\w.+-]*)?", text, re.ASCII)
    if not match:
        return None
    # Upstream put the tag v1.7.5 on the very commit of v1.8.3.
    return (1, 8) if re.match(r"v?1\.7\.5(?!\d)", text) else (int(match[1]), int(match[2]))


def parse_version(text: str) -> tuple[int, int]:
    """Raises ValueError, also for a version that is too old."""
    version = version_in(text)
    if version is None:
        raise ValueError(f"{text!r} is not a version; write it like 1.8 or v1.8.3")
    if version < OLDEST_VERSION:
        raise ValueError(f"{text} is not supported; the oldest supported version is 1.6")
    return version


def parse_gates(texts: Sequence[str]) -> dict[str, bool]:
    """Read `A=true,B=false`, as the manager reads its own flag. Raises ValueError."""
    gates = {}
    for pair in filter(str.strip, ",".join(texts).split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or value.lower() not in ("true", "false", "t", "f", "1", "0"):
            raise ValueError(f"{pair!r} is not a gate setting; write it like CloneSetShortHash=true")
        gates[name] = value.lower() in ("true", "t", "1")
    return gates
