"""Sends one action to the API server, with its preconditions."""

from kubectl_kruise.kube.client import Client
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action, Verb


def send(client: Client, action: Action, resource_version: str | None, *, dry_run: bool = False) -> Json:
    """`resource_version` is the guard, if there is to be one."""
    target, resource = action.target, action.resource
    if action.verb is Verb.CREATE:
        return client.create(resource, target.namespace, action.payload or target.raw, dry_run=dry_run)
    if action.verb is Verb.DELETE:
        return client.delete(
            resource, target.namespace, target.name, uid=target.uid, resource_version=resource_version, dry_run=dry_run
        )
    patch = action.patch or {}
    # Names are reused, and a UID cannot be changed: with it in the patch, a successor of the same name refuses it.
    conditions = {"uid": target.uid} | ({"resourceVersion": resource_version} if resource_version else {})
    return client.patch(
        resource,
        target.namespace,
        target.name,
        patch | {"metadata": patch.get("metadata", {}) | conditions},
        patch_type="strategic" if action.is_strategic else "merge",
        subresource=action.subresource,
        dry_run=dry_run,
    )


def is_gone(reply: Json) -> bool:
    """Whether a reply shows that the object has left the store, rather than begun to terminate."""
    metadata = reply.get("metadata") or {}
    return not (
        metadata.get("deletionTimestamp") and (metadata.get("finalizers") or metadata.get("deletionGracePeriodSeconds"))
    )
