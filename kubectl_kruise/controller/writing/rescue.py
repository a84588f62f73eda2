"""Writes a rescue's changes to the webhook configurations, one after another."""

from collections.abc import Callable, Iterator, Sequence

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Conflict, UnknownOutcome
from kubectl_kruise.kube.guarded import write_guarded
from kubectl_kruise.model.webhooks import WebhookConfiguration
from kubectl_kruise.planner.rescue.patches import WebhookChange

Decide = Callable[[WebhookConfiguration], WebhookChange | None]


def change_configurations(
    client: Client, views: Sequence[type[WebhookConfiguration]], decide: Decide, *, dry_run: bool
) -> Iterator[WebhookChange]:
    for view in views:
        if change := _write(client, view, decide, dry_run=dry_run):
            yield change


def _write(client: Client, view: type[WebhookConfiguration], decide: Decide, *, dry_run: bool) -> WebhookChange | None:
    """Decides again after a conflict or a lost reply. The patch names the version read, so it cannot land twice."""
    unconfirmed: WebhookChange | None = None

    def attempt() -> WebhookChange | None:
        nonlocal unconfirmed
        raw = client.get(view.resource, None, view.kruise_name)
        configuration = view(view.trim(raw)) if raw else None
        change = decide(configuration) if configuration else None
        if change is None:
            return unconfirmed
        try:
            client.patch(view.resource, None, view.kruise_name, change.patch, dry_run=dry_run)
        except UnknownOutcome:
            unconfirmed = change
            raise
        return change

    remedy = "run the command again; it goes on where it stopped"
    return write_guarded(attempt, remedy=remedy, again_after=(Conflict, UnknownOutcome))
