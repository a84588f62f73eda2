"""The steps of `rescue start` and `rescue stop`. Each yields the lines to print as it goes.

Either can be cut short at any point and run again.
"""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.names import is_dns_label
from kubectl_kruise.common.times import format_time
from kubectl_kruise.controller.election.rescue_guard import refuse_if_serving
from kubectl_kruise.controller.writing.rescue import change_configurations
from kubectl_kruise.diagnose.rescue import Rescue, configurations_in, open_rescues, scope_of
from kubectl_kruise.formats.manager_deployment import manager_run_by
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import KRUISE_MANAGER
from kubectl_kruise.model.webhooks import CONFIGURATIONS, WebhookConfiguration, kruise_webhooks
from kubectl_kruise.planner.rescue.patches import WebhookChange, closing, leftovers, opening
from kubectl_kruise.rescue.losses import LOSS_VIEWS
from kubectl_kruise.rescue.text import aftermath, outcome, proposal
from kubectl_kruise.source.manager import find_deployment
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads

# Creations open first and close last, so that a run cut short never lets a pod be deleted and not replaced.
_OPENING_ORDER = CONFIGURATIONS
_CLOSING_ORDER = CONFIGURATIONS[::-1]


def start(
    client: Client,
    namespace: str,
    ask: Callable[[str], None] | None,
    *,
    includes_workloads: bool,
    assumes_no_manager: bool,
    dry_run: bool,
) -> Iterator[str]:
    """`ask` is given the question, and raises unless the user agrees."""
    snapshot = _read_configurations(client)
    if not (is_dns_label(namespace) and _read_namespace(client, namespace, snapshot)):
        raise UserError(f'namespace "{namespace}" not found', remedy="check -n and --context")
    scope = scope_of(namespace, snapshot, includes_workloads=includes_workloads)
    rescue = next((each for each in open_rescues(snapshot) if each.namespace == namespace), None)
    fills_template = not _has_external_certificates(client)

    def decide(configuration: WebhookConfiguration) -> WebhookChange | None:
        return opening(configuration, scope, client.now(), fills_template=fills_template)

    if not any(map(decide, configurations_in(snapshot))):
        state = f"has been open since {format_time(rescue.since)}" if rescue else "is blocked by no Kruise webhook"
        yield f"Namespace {namespace} {state}; nothing to do."
        if any(map(replace(scope, includes_workloads=True).is_blocked_by, kruise_webhooks(snapshot))):
            yield "Edits to its workloads still need kruise-manager; --workloads lets those through too."
        return
    refuse_if_serving(client, scope, snapshot, assumes_no_manager=assumes_no_manager)
    # This also shows, before the first write, that the second will be allowed.
    proposed = list(change_configurations(client, _OPENING_ORDER, decide, dry_run=True))
    with Reads(Reader(client, KINDS), snapshot) as reads:
        for view in LOSS_VIEWS:
            reads.every(view, namespace, optional=True)
    if rescue and rescue.reverted:
        yield f"Since the rescue began, something else has closed these again: {', '.join(rescue.reverted)}"
    yield from proposal(scope, proposed, snapshot)
    if dry_run:
        yield from (outcome(change, "opened", dry_run=True) for change in proposed)
        return
    if ask:
        ask(f"Open namespace {namespace}?")
        # The question may have stood for a long time.
        refuse_if_serving(client, scope, _read_configurations(client), assumes_no_manager=assumes_no_manager)
    for change in change_configurations(client, _OPENING_ORDER, decide, dry_run=False):
        yield outcome(change, "opened", dry_run=False)
    yield f"When kruise-manager is back, run: kubectl kruise rescue stop -n {shlex.quote(namespace)}"


def stop(client: Client, namespace: str | None, *, dry_run: bool) -> Iterator[str]:
    """Of every namespace, if none is given."""
    rescues = open_rescues(_read_configurations(client))
    chosen = [each for each in rescues if namespace in (None, each.namespace)]
    if not chosen:
        yield f"No rescue is open in namespace {namespace}." if namespace else "No rescue is open."
    remains: list[str] = []
    for rescue in chosen:
        yield from _stop(client, rescue, remains, dry_run=dry_run)
    if others := [each.namespace for each in rescues if each not in chosen]:
        yield f"Still under a rescue: {', '.join(others)}"
    if remains:
        message = f"others have reworded or copied an exclusion, and it stays: {', '.join(remains)}"
        raise UserError(message, remedy="take the namespace out of that namespaceSelector with 'kubectl edit'")


def _stop(client: Client, rescue: Rescue, remains: list[str], *, dry_run: bool) -> Iterator[str]:
    namespace = rescue.namespace
    # Said first, because this time is all that identifies the pods, and it goes with the record.
    yield f"The rescue of namespace {namespace} began at {format_time(rescue.since)}."
    for change in change_configurations(client, _CLOSING_ORDER, partial(closing, namespace=namespace), dry_run=dry_run):
        yield outcome(change, "restored", dry_run=dry_run)
        remains += [f"{namespace} from {place}" for place in leftovers(change, namespace)]
    if not rescue.reverted:
        yield f"Once it is closed, pods in namespace {namespace} can be written only while kruise-manager serves."
    snapshot = Snapshot()
    with suppress(KubeError):
        _read_namespace(client, namespace, snapshot)
    with Reads(Reader(client, KINDS), snapshot) as reads:
        reads.every(Pod, namespace)
        reads.every(SidecarSet, None, optional=True)
    yield from aftermath(rescue, snapshot)


def _read_configurations(client: Client) -> Snapshot:
    return Snapshot(filter(None, (Reader(client, KINDS).get(view, "", view.kruise_name) for view in CONFIGURATIONS)))


def _read_namespace(client: Client, name: str, snapshot: Snapshot) -> bool:
    """False if it is known not to exist."""
    with suppress(Forbidden):
        if (namespace := Reader(client, KINDS).get(Namespace, "", name)) is None:
            return False
        snapshot.put(namespace)
    return True


def _has_external_certificates(client: Client) -> bool:
    """Such a manager never rewrites its configurations."""
    with suppress(Forbidden):
        if deployment := find_deployment(client, KRUISE_MANAGER):
            return manager_run_by(deployment).gates.get("EnableExternalCerts", False)
    return False
