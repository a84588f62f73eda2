"""How a kind declares what a dump does with its objects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json

WORKLOAD_FIELDS = "spec:WorkloadSpec status:WorkloadStatus"


class Masking(Protocol):
    """The masks of one dump."""

    objects: Sequence[Object]

    def rewrite(self, item: Object) -> Json: ...

    def mask(self, text: str) -> str: ...


@dataclass(frozen=True, slots=True)
class DumpRules:
    view: type[Object]
    # The fields that stay in clear besides type and metadata, written as in `formats/dump/clear_fields.py`.
    clear: str = "status:Status"
    # Further shapes for those fields. All kinds share one set of names.
    shapes: Mapping[str, str] = field(default_factory=dict)
    # For each rule, the annotations that this kind's controller writes, on whichever object.
    annotations: Mapping[str, str] = field(default_factory=dict)
    # What the view relies on, written as in `formats/dump/shapes.py`. A file that differs is refused.
    checked: Json = field(default_factory=dict)
    # Given an object and its masked copy, makes again in the copy each hash that was made of masked values.
    rehash: Callable[[Any, Json, Masking], None] | None = None
    # The name and UID by which any other object refers to one of these, other than as its owner.
    referred_to_by: Callable[[Object], tuple[str, str] | None] = lambda item: None
    # In a file it is passed over, unless it is asked for or another kind there is related to it.
    is_incidental: bool = False
