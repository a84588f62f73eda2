"""Lets the API server merge and admit a manifest in a dry run, where the user may ask. Nothing is stored."""

from contextlib import suppress
from dataclasses import replace

from kubectl_kruise.applying.applier import Applier, How
from kubectl_kruise.applying.conversion import not_converted
from kubectl_kruise.applying.merging import as_sent, live_part
from kubectl_kruise.applying.ownership import entries_of
from kubectl_kruise.applying.server_side import adopted_entries
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import merge_diff
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import ApiError, Forbidden, Invalid, KubeError, NotFound, WebhookUnreachable
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast.change import Change, applied, as_stored
from kubectl_kruise.source.reader import Reader

# How a webhook, an admission policy and a quota say no. A gateway's 403 or 405 says nothing about the change.
_ADMISSION_REFUSALS = ("denied the request", "denied request", "exceeded quota")


def change_for(reader: Reader, view: type[Workload], manifest: Json, how: How | None = None) -> Change:
    """What applying the manifest would store. It is worked out here as far as the server gives no answer."""
    live = reader.get(view, manifest["metadata"]["namespace"], manifest["metadata"]["name"])
    resource = _resource_for(reader, view, manifest)
    change = applied(view, manifest, live, how)
    try:
        return _asked(reader.client, resource, manifest, change)
    except InvalidField as refusal:
        return replace(change, refusal=refusal)
    except KubeError as error:
        return replace(change, warnings=(*change.warnings, *_warnings_of(error)))


def _resource_for(reader: Reader, view: type[Workload], manifest: Json) -> Resource:
    stored = reader.resource(view)
    resource = stored.at(manifest["apiVersion"])
    if resource != stored and (
        resource.version in reader.unconverted_versions[view] or resource.version not in reader.versions(resource)
    ):
        raise not_converted(stored, resource.api_version)
    return resource


def _asked(client: Client, resource: Resource, manifest: Json, change: Change) -> Change:
    live, applier = change.live, change.applier
    if not (live and applier):
        created = _dry_run(client, resource, change.edited.raw, "create")
        return replace(
            change, edited=type(change.edited)(change.edited.raw | {"spec": created["spec"]}), is_admitted=True
        )
    if applier.is_server_side and not adopted_entries(manifest, applier, entries_of(live)):
        reply = _dry_run(client, resource, as_sent(manifest, live, applier), "apply", applier.field_manager)
        edited = as_stored(live, applier, reply)
    else:
        edited = _patched(client, resource, live, applier, change.edited)
    alternatives = []
    for each in change.alternatives:
        # What is refused does no harm.
        with suppress(InvalidField):
            alternatives.append(replace(each, edited=_patched(client, resource, live, applier, each.edited)))
    return replace(change, edited=edited, alternatives=tuple(alternatives), is_admitted=True)


def _patched(client: Client, resource: Resource, live: Workload, applier: Applier, edited: Workload) -> Workload:
    """For a merge that only a client can do: the server still admits its result."""
    patch = merge_diff(*(live_part(each, resource.api_version) for each in (live, edited)))
    patch["metadata"] = patch.get("metadata", {}) | {"name": live.name, "namespace": live.namespace}
    if edited is live:
        # Nothing is sent, so no webhook has a say. The request only tells whether the server would answer.
        with suppress(InvalidField):
            _dry_run(client, resource, patch, "merge")
        return live
    return as_stored(live, applier, _dry_run(client, resource, patch, "merge"))


def _dry_run(client: Client, resource: Resource, body: Json, verb: str, field_manager: str = "") -> Json:
    """Raises InvalidField if the change is refused, and KubeError if the server would not say."""
    namespace, name = body["metadata"]["namespace"], body["metadata"]["name"]
    query = {"dryRun": "All", "fieldValidation": "Strict"}
    method, path, content_type = "PATCH", resource.path(namespace, name), "application/merge-patch+json"
    if verb == "create":
        method, path, content_type = "POST", resource.path(namespace), "application/json"
    elif verb == "apply":
        # Conflicts are read from managedFields, and a pipeline may well force them.
        content_type = "application/apply-patch+yaml"
        query |= {"fieldManager": field_manager, "force": "true"}
    try:
        return client.request(method, path, body=body, query=query, content_type=content_type, action="make a dry run")
    except ApiError as error:
        said = error.server_message
        if said and (isinstance(error, Invalid) or any(words in said for words in _ADMISSION_REFUSALS)):
            raise InvalidField("spec", f"the API server refuses it: {said}", remedy="correct the manifest") from error
        raise


def _warnings_of(error: KubeError) -> tuple[str, ...]:
    if isinstance(error, WebhookUnreachable) or "conversion webhook" in error.message:
        cause = error.server_message if isinstance(error, ApiError) else error.message
        return (f"it cannot be applied while a webhook is down, and the forecast is for when that is back: {cause}",)
    # Reading is all that `plan` needs the right to, and a release may create its own namespace.
    return () if isinstance(error, Forbidden | NotFound) else (f"the forecast is without a dry run: {error.message}",)
