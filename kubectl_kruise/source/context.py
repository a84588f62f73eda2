"""What a planner must know of a cluster besides its objects."""

import secrets
from collections.abc import Mapping

from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.manager import KruiseVersion, Manager
from kubectl_kruise.source.manager import find_manager
from kubectl_kruise.source.reader import Reader


def manager_of(
    reader: Reader, kruise_version: KruiseVersion | None, feature_gates: Mapping[str, bool], *, tolerant: bool = False
) -> Manager:
    return find_manager(reader, needs_release=not kruise_version, tolerant=tolerant).overridden(
        kruise_version, feature_gates
    )


def context_of(reader: Reader, manager: Manager) -> Context:
    """Call it once the workloads have been located, so that it knows how their CRDs convert."""
    return Context(
        kinds=reader.kinds,
        server_version=reader.server_version(),
        now=reader.client.now(),
        manager=manager,
        seed=secrets.randbits(64),
        unconverted_versions=reader.unconverted_versions,
        storage_versions=reader.storage_versions,
    )
