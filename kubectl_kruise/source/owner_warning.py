"""The warning of a command that changes a workload of which another object owns a part."""

from collections.abc import Iterator
from contextlib import suppress

from kubectl_kruise.common.errors import MALFORMED, InvalidField, UserError
from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER, ClusterFacts
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.remedies import owned_parts
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.plan import Plan
from kubectl_kruise.source.members import covering
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads


def owner_warnings(reader: Reader, live: Managed, named: str = "", *, is_hold_told: bool = False) -> Iterator[str]:
    """Never fails, since the command goes on in any case. The owner that the user has `named` needs no mention."""
    with suppress(UserError, InvalidField, *MALFORMED):
        facts = _read(reader, live)
        yield from (text for owner, text in owned_parts(facts, is_hold_told=is_hold_told) if owner != named)


def _read(reader: Reader, workload: Managed) -> Facts:
    # Who owns what depends on no version or gate, so the manager is not looked for and nothing is planned.
    snapshot, context = Snapshot([workload]), Context(reader.client.now(), kinds=reader.kinds)
    with Reads(reader, snapshot) as reads:
        for each in reader.kinds.of(workload).related:
            # Its pods, and whatever stands between it and them.
            if each.view is Pod or each.is_owned:
                reads.every(each.view, workload.namespace, str(covering([workload])))
        for kind in reader.kinds:
            if kind.influence:
                reads.every(kind.view, workload.namespace, optional=True)
    return Facts(ClusterFacts(snapshot, context, DEFAULT_STUCK_AFTER), Plan(workload))
