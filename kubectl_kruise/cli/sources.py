"""Opens the source that a command line names: the dump of `-f`, or else the cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.targets import selection_in_dump, selection_of
from kubectl_kruise.model.manager import KruiseVersion

if TYPE_CHECKING:
    from kubectl_kruise.applying.applier import How
    from kubectl_kruise.kind_api.selection import Selection
    from kubectl_kruise.source.cluster import ClusterSource
    from kubectl_kruise.source.interface import Source


@dataclass(frozen=True, slots=True)
class Wanted:
    target: Sequence[str] = ()
    all_namespaces: bool = False
    selector: str = ""
    kruise_version: KruiseVersion | None = None
    feature_gates: Mapping[str, bool] = field(default_factory=dict)
    # For manifests that are compared with it.
    how: "How | None" = None
    # The command takes kinds without a planner too.
    explains: bool = False
    # The command writes, so a bare name is a CloneSet's and nothing else.
    writes: bool = False
    # Off if the cluster is asked only for a hint, which must not keep the answer waiting.
    is_patient: bool = True


def open_source(session: Session, filename: str | None, wanted: Wanted, *, is_tolerant: bool = False) -> "Source":
    if filename is None:
        return open_cluster(session, wanted, is_tolerant=is_tolerant)
    from kubectl_kruise.formats.manifests import source_name
    from kubectl_kruise.kinds.registry import KINDS
    from kubectl_kruise.source.from_dump import DumpSource, open_dump

    selection = selection_in_dump(
        session, wanted.target, wanted.all_namespaces, wanted.selector, explains=wanted.explains
    )
    opened = open_dump(KINDS, filename, _meant(selection, wanted), wanted.kruise_version, wanted.feature_gates)
    return DumpSource(opened, opened.selection, source_name(filename), session.chosen_namespace, wanted.how)


def open_cluster(session: Session, wanted: Wanted, *, is_tolerant: bool = False) -> "ClusterSource":
    from kubectl_kruise.kinds.registry import KINDS
    from kubectl_kruise.source.cluster import ClusterSource
    from kubectl_kruise.source.reader import Reader

    reader = Reader(session.connect(opens_ahead=24), KINDS)
    if not wanted.is_patient:
        reader = reader.impatient()
        reader.server_version()
    selection = selection_of(session, wanted.target, wanted.all_namespaces, wanted.selector, explains=wanted.explains)
    selection, overrides = _meant(selection, wanted), (wanted.kruise_version, wanted.feature_gates)
    return ClusterSource(reader, selection, session.namespace, overrides, is_tolerant=is_tolerant, how=wanted.how)


def _meant(selection: "Selection", wanted: Wanted) -> "Selection":
    return replace(selection, whole_kind=None, other_kinds=()) if wanted.writes else selection
