"""Rescues that are still open."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.rescue import Rescue, configurations_in, may_have_missed_webhook, open_rescues, scope_of
from kubectl_kruise.kind_api.finding import Command, Finding, Severity

_CODE = "rescue-open"


def rescue_open(cluster: ClusterFacts, all_facts: Sequence[Facts]) -> Iterator[Finding]:
    """Every open rescue, in whichever namespace, so that none is forgotten."""
    try:
        rescues = open_rescues(cluster.snapshot)
    except UserError as error:
        summary = f"a rescue may be open: {error.message}"
        yield Finding(
            _CODE, Severity.WARNING, summary, configurations_in(cluster.snapshot), f"To go on, {error.remedy}."
        )
    else:
        yield from (_finding(rescue, cluster) for rescue in rescues)


def _finding(rescue: Rescue, cluster: ClusterFacts) -> Finding:
    snapshot, namespace = cluster.snapshot, rescue.namespace
    scope, pods = scope_of(namespace, snapshot), [*filter(may_have_missed_webhook, rescue.pods(snapshot))]
    webhooks = (webhook for each in configurations_in(snapshot) for webhook in each.webhooks)
    unopened = [each.name for each in webhooks if scope.is_blocked_by(each) and each.name not in rescue.reverted]
    actions = {
        "See every pod that was made under it": ("stop", "--dry-run"),
        **({"If the manager is still down, open it again": ("start",)} if rescue.reverted or unopened else {}),
        "End the rescue": ("stop",),
    }
    return Finding(
        _CODE,
        Severity.WARNING,
        f"namespace {namespace} has been under a rescue {cluster.lasting(rescue.since)}",
        [*rescue.configurations, *pods],
        "Once kruise-manager is back, end the rescue, and replace the pods that need sidecars or spreading.",
        [
            f"created since, and perhaps without sidecars: {name_all('pod', pods)}" if pods else "",
            f"closed again by a manager, Helm or a GitOps agent: {some_of(rescue.reverted)}" if rescue.reverted else "",
            f"not opened: {some_of(unopened)}" if unopened else "",
        ],
        [Command(why, commands.kubectl(namespace, "kruise", "rescue", *words)) for why, words in actions.items()],
    )
