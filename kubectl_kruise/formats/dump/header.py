"""What a dump records besides its objects. It stands in the annotations of the List, where other tools pass it over."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import orjson

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.manager_flags import parse_gates, parse_version
from kubectl_kruise.common.times import format_time
from kubectl_kruise.formats.dump.shapes import read_time
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.manager import Manager, UnknownVersion, format_version
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.unknown import WhyUnknown

FORMAT = 1
HEADER_ANNOTATION = "kubectl-kruise.io/dump"
# Follows the name of a kind that could be read only in the namespace of the dump.
ELSEWHERE = " in other namespaces"
_PATH = f"metadata.annotations[{HEADER_ANNOTATION}]"

_Parsed = TypeVar("_Parsed")


class Coverage(NamedTuple):
    """Which workloads a dump holds all of, so that one which it lacks does not exist."""

    # Empty for all of them.
    namespace: str
    kinds: tuple[str, ...]

    def includes(self, resource: Resource, namespace: str) -> bool:
        return resource.full_name in self.kinds and self.namespace in ("", namespace)


@dataclass(frozen=True, slots=True)
class Header:
    """Kinds go by their resource's full name, such as `leases.coordination.k8s.io`."""

    time: float
    manager: Manager
    server_version: tuple[int, int]
    is_masked: bool
    # A kind that is in neither of these was not looked for, perhaps because the writer did not know it yet.
    read: tuple[str, ...] = ()
    unknown: Mapping[str, str] = field(default_factory=dict)
    unconverted_versions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    storage_versions: Mapping[str, str] = field(default_factory=dict)
    # None in a dump from before this was recorded.
    coverage: Coverage | None = None
    # Like `unknown`, for what was read only for a timeline. None in a dump that lacks all of that.
    unread_for_timeline: Mapping[str, str] | None = None

    def around(self, items: list[Json]) -> Json:
        """The whole dump."""
        recorded = {
            "format": FORMAT,
            "time": format_time(self.time, microseconds=True),
            "masked": self.is_masked,
            "serverVersion": format_version(self.server_version),
            "manager": {
                "release": format_version(self.manager.version),
                "featureGates": ",".join(f"{name}={str(on).lower()}" for name, on in self.manager.gates.items()),
                "inspected": self.manager.is_inspected and not self.manager.unknown_version,
                "excludesPreparingDelete": self.manager.excludes_preparing_delete,
                **({"gatesGuessed": True} if self.manager.are_gates_guessed else {}),
                **({"daemonAbsent": True} if self.manager.is_daemon_absent else {}),
                **_unknown_version_json(self.manager),
            },
            **({"covers": self.coverage._asdict()} if self.coverage else {}),
            "read": sorted(self.read),
            "unknown": self.unknown,
            **({} if self.unread_for_timeline is None else {"timeline": {"unknown": self.unread_for_timeline}}),
            "unconvertedVersions": {name: each for name, each in self.unconverted_versions.items() if each},
            "storageVersions": self.storage_versions,
        }
        text = orjson.dumps(recorded, option=orjson.OPT_INDENT_2).decode() + "\n"
        return {
            "apiVersion": "v1",
            "kind": "List",
            "metadata": {"annotations": {HEADER_ANNOTATION: text}},
            "items": items,
        }

    @classmethod
    def of(cls, document: Json) -> "Header | None":
        """None for a document that `dump` did not write. Raises InvalidField."""
        text = Fields(document.get("metadata"), "metadata").section("annotations").text(HEADER_ANNOTATION)
        if not text:
            return None
        try:
            fields = Fields(orjson.loads(text), _PATH)
        except orjson.JSONDecodeError:
            raise InvalidField(_PATH, "is not JSON") from None
        if not fields.count("format"):
            raise InvalidField(fields.path_of("format"), "is missing")
        if (number := fields.count("format")) > FORMAT:
            problem = f"is {number}, and this release reads only format {FORMAT}"
            raise InvalidField(fields.path_of("format"), problem, remedy="upgrade kubectl-kruise")
        manager, versions = fields.section("manager"), fields.section("unconvertedVersions")
        covers = fields.section("covers")
        return cls(
            time=_parsed(fields, "time", _time),
            manager=Manager(
                _parsed(manager, "release", parse_version),
                _parsed(manager, "featureGates", lambda gates: parse_gates([gates])),
                manager.flag("inspected") or manager.section("unknownRelease").flag("gatesRead"),
                manager.flag("excludesPreparingDelete"),
                _unknown_version(manager.section("unknownRelease")),
                manager.flag("gatesGuessed"),
                manager.flag("daemonAbsent"),
            ),
            server_version=_parsed(fields, "serverVersion", _version),
            is_masked=fields.flag("masked"),
            read=fields.texts("read"),
            coverage=Coverage(covers.text("namespace"), covers.texts("kinds")) if covers.raw else None,
            unknown={name: _why_unknown(text) for name, text in fields.text_map("unknown").items()},
            unread_for_timeline=fields.section("timeline").text_map("unknown") if fields.has("timeline") else None,
            unconverted_versions={name: versions.texts(name) for name in versions.raw},
            storage_versions=fields.text_map("storageVersions"),
        )


def _why_unknown(text: str) -> WhyUnknown:
    """Format 1 holds only the sentence."""
    why = WhyUnknown(text)
    why.is_forbidden = "forbidden" in text.lower()
    why.missing_right = text.partition("; ask an administrator for ")[2]
    why.is_conversion_failure = "conversion webhook" in text
    return why


def _unknown_version_json(manager: Manager) -> Json:
    if manager.unknown_version is None:
        return {}
    possible, why = manager.unknown_version
    return {
        "unknownRelease": {
            "possible": ",".join(map(format_version, possible)),
            "why": why,
            "gatesRead": manager.is_inspected,
        }
    }


def _unknown_version(fields: Fields) -> UnknownVersion | None:
    if not fields.raw:
        return None
    possible = _parsed(fields, "possible", lambda text: tuple(sorted(set(map(parse_version, text.split(","))))))
    return UnknownVersion(possible, fields.text("why"))


def _parsed(fields: Fields, key: str, parse: Callable[[str], _Parsed]) -> _Parsed:
    try:
        return parse(fields.text(key))
    except ValueError as error:
        raise InvalidField(fields.path_of(key), str(error)) from None


def _time(text: str) -> float:
    if (instant := read_time(text)) is None:
        raise ValueError("must be a time, such as 2025-01-31T09:00:00Z")
    return instant


def _version(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,4})\.([0-9]{1,4})", text)):
        raise ValueError("must be a version, such as 1.34")
    return int(match[1]), int(match[2])
