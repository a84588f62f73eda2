"""The warning of a command that changes a workload of which another object owns a part."""

from collections.abc import Iterator
from contextlib import suppress

from kubectl_kruise.common.errors import MALFORMED, InvalidField, UserError
from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER, ClusterFacts
from kubectl_kruise.diagnose.facts import Facts, facts_of
from kubectl_kruise.diagnose.remedies import owned_parts
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads
from kubectl_kruise.source.related import read_related, start_reading


def owner_warnings(reader: Reader, live: Managed, named: str = "", *, is_hold_told: bool = False) -> Iterator[str]:
    """Never fails, since the command goes on in any case. The owner that the user has `named` needs no mention."""
    with suppress(UserError, InvalidField, *MALFORMED):
        facts = _read(reader, live)
        yield from (text for owner, text in owned_parts(facts, is_hold_told=is_hold_told) if owner != named)


def _read(reader: Reader, workload: Managed) -> Facts:
    # Who owns what depends on no version or gate, so the manager is not looked for.
    snapshot, context = Snapshot([workload]), Context(reader.client.now(), kinds=reader.kinds)
    with Reads(reader, snapshot, workload.namespace) as reads:
        evidence = (each for kind in reader.kinds if kind.influence for each in kind.influence.evidence)
        start_reading(reads, ((workload, each) for each in evidence))
        read_related(reads, [workload], context.manager)
    return facts_of(ClusterFacts(snapshot, context, DEFAULT_STUCK_AFTER), workload)
