"""Objects that the API server cannot convert, because the conversion webhook does not answer."""

from collections.abc import Iterator

from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.leaders import deployment_of
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.unknown import WhyUnknown
from kubectl_kruise.model.upstream import KRUISE_MANAGER


def webhook_down(snapshot: Snapshot, context: Context) -> Iterator[Finding]:
    """An object comes in another version than its CRD stores only when it could not be converted."""
    stranded = [
        item
        for view, version in context.storage_versions.items()
        for item in sorted(snapshot.all(view), key=lambda each: (each.namespace, each.name))
        if item.served.version != version
    ]
    unread = [view.resource for view, why in snapshot.unknown.items() if WhyUnknown.of(why).is_conversion_failure]
    resources = [*dict.fromkeys([*(item.resource for item in stranded), *unread])]
    if not resources:
        return
    in_group = (kind.controller for kind in context.kinds if kind.view.resource.group == resources[0].group)
    upstream = next(filter(None, in_group), KRUISE_MANAGER)
    namespace = deployment.namespace if (deployment := deployment_of(upstream, snapshot)) else upstream.namespace
    ways = [Command(f"See the pods of {upstream.name}", commands.kubectl(namespace, "get", "pods"))]
    evidence = [f"no {resource.full_name} could be read, so none was checked" for resource in unread]
    if stranded:
        first = stranded[0]
        versioned = f"{first.resource.plural}.{context.storage_versions[type(first)]}.{first.resource.group}"
        ways.append(
            Command("See the API server's error", commands.kubectl(first.namespace, "get", versioned, first.name))
        )
        names = some_of([f"{item} (stored as {item.served.version})" for item in stranded])
        evidence.insert(0, f"readable, but nobody can change the spec or the status of {names}")
    yield Finding(
        "conversion-webhook-down",
        Severity.ERROR,
        f"the conversion webhook of {' and '.join(each.full_name for each in resources)} does not work",
        stranded,
        f"Repair {upstream.name}, which serves that webhook. Do not delete the CRD: that deletes its workloads and "
        "their PVCs. Do not turn its conversion off: that drops fields.",
        evidence,
        ways,
    )
