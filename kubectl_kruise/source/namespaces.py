"""Reads the namespaces that workloads are in."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import MOST_LOOKUPS


def namespaces_named(reader: Reader, names: Collection[str]) -> list[Namespace]:
    if len(names) > 1:
        try:
            return [each for each in reader.every(Namespace, None) if each.name in names]
        except Forbidden:
            if len(names) > MOST_LOOKUPS:
                raise
    answers = [start(reader.get, Namespace, "", name) for name in names]
    return [found for answer in answers if (found := answer.result())]


def terminating_namespaces(reader: Reader, workloads: Sequence[Managed]) -> list[Namespace]:
    """A user who may not read namespaces still sees each workload's own deletion, moments later."""
    with suppress(KubeError):
        found = namespaces_named(reader, {workload.namespace for workload in workloads} - {""})
        return [each for each in found if each.is_deleting]
    return []
