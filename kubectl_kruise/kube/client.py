"""The API's verbs, on plain JSON."""

import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from typing import Any, Literal, NamedTuple

import orjson
from urllib3 import BaseHTTPResponse

from kubectl_kruise.common.decoding import decode_json
from kubectl_kruise.kube.addressing import Query, describe_request, is_segment, joined_path, object_path, with_query
from kubectl_kruise.kube.disk_cache import DiskCache
from kubectl_kruise.kube.errors import ApiError, KubeError, NotFound, UnknownOutcome, Unreachable
from kubectl_kruise.kube.paging import walk
from kubectl_kruise.kube.refusals import CHECK_SERVER, LOOK_IT_UP
from kubectl_kruise.kube.retries import Policy, perform
from kubectl_kruise.kube.stored_versions import through_stored_version, walk_mixed
from kubectl_kruise.kube.transport import Request, Transport
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.selectors import Selector

PAGE_SIZE = 500
PatchType = Literal["merge", "strategic", "json"]
Body = Json | list[Json] | bytes
# Inside Client, `list` is the method.
_Items = list[Json]
_Trim = Callable[[Json], Json] | None
_CONVERSION_SECONDS = 3
_NOT_MODIFIED = 304
# A server that cannot leave out the rest sends whole objects.
_METADATA_ONLY = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1,application/json"

_PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "json": "application/json-patch+json",
}


class Listing(NamedTuple):
    items: list[Json]
    resource_version: str


class Client:
    """Thread-safe. Every failure is a KubeError, and only UnknownOutcome leaves it open whether a write landed."""

    def __init__(
        self, transport: Transport, policy: Policy, namespace: str, cache: DiskCache, *, compresses: bool
    ) -> None:
        self.namespace = namespace
        self.server = transport.server
        self.cache = cache
        self.warn = transport.warn
        self._transport = transport
        self._policy = policy
        self._compresses = compresses
        self._guards: tuple[Callable[[], None], ...] = ()

    def with_timeout(self, seconds: float) -> "Client":
        """The same connections with a short timeout, no retries and no rate limit: for Lease renewals and probes."""
        other = copy(self)
        other._policy = Policy(timeout=max(seconds, 0.001), retries=False)
        return other

    def with_write_guard(self, guard: Callable[[], None]) -> "Client":
        """The same connections, calling `guard` right before each attempt at a write goes out. It may raise."""
        other = copy(self)
        other._guards = (*self._guards, guard)
        return other

    def with_warnings_to(self, warn: Callable[[str], None]) -> "Client":
        other = copy(self)
        other.warn = warn
        return other

    @property
    def is_patient(self) -> bool:
        return self._policy.retries

    def close(self) -> None:
        self._transport.close()

    def now(self) -> float:
        """The API server's time, in seconds since the epoch. This machine's stands in unless `has_server_time`."""
        if (now := self._transport.now()) is not None:
            return now
        # Even a refusal carries the date.
        with suppress(ApiError):
            self.request("GET", "/version")
        if (now := self._transport.now()) is None:
            raise Unreachable(f"the API server at {self.server} did not tell its time", remedy="check its health")
        return now

    @property
    def has_server_time(self) -> bool:
        return self._transport.clock.now() is not None

    def server_version(self) -> tuple[int, int]:
        version = re.match(r"v(\d{1,5})\.(\d{1,5})", str(self.request("GET", "/version").get("gitVersion")))
        if not version:
            raise self._not_an_api_server()
        return int(version[1]), int(version[2])

    def get(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        *,
        subresource: str = "",
        needs_proof: bool = False,
        metadata_only: bool = False,
    ) -> Json | None:
        """None when the object is absent. With `needs_proof`, only if the API server says so of this very object.

        Like `list`, it gives an object that cannot be converted in the version that it is stored in.
        """
        if not is_segment(name):
            return None

        def read(each: Resource) -> Json:
            accept = _METADATA_ONLY.format("") if metadata_only else ""
            found = self._on_object("GET", "get", each, namespace, name, subresource, accept=accept)
            return found | _type_fields(each) if metadata_only else found

        try:
            return through_stored_version(resource, read)
        except NotFound as absence:
            # A gateway's bare 404 proves nothing about a pod. For a custom resource, it is how a missing CRD answers.
            if (needs_proof or resource.is_built_in) and not absence.reason:
                raise
            return None

    def list(
        self,
        resource: Resource,
        namespace: str | None,
        *,
        selector: str = "",
        field_selector: str = "",
        trim: _Trim = None,
        page_size: int = PAGE_SIZE,
        metadata_only: bool = False,
    ) -> Listing:
        """One consistent snapshot, of all namespaces when `namespace` is None. `trim` shrinks items as they arrive."""
        filters = {"labelSelector": selector, "fieldSelector": field_selector}
        accept = _METADATA_ONLY.format("List") if metadata_only else ""
        return through_stored_version(
            resource,
            lambda each: self._list(each, namespace, filters, accept, trim, page_size),
            lambda one, other: self._list_mixed(one, other, namespace, selector, field_selector, trim),
        )

    def _list_mixed(
        self, one: Resource, other: Resource, namespace: str | None, selector: str, field_selector: str, trim: _Trim
    ) -> Listing:
        impatient, labels = self.with_timeout(_CONVERSION_SECONDS), Selector.parse(selector)

        def fetch(resource: Resource, token: str, size: int) -> Json:
            # With a label selector the server would go on past the page, into objects of the other version.
            query: Query = {"fieldSelector": field_selector, "limit": size, "continue": token}
            return impatient.request("GET", object_path(resource, namespace), query=query)

        items, version = walk_mixed(fetch, one, other)
        selected = (item for item in items if labels.matches(item["metadata"].get("labels") or {}))
        return Listing([trim(item) if trim else item for item in selected], version)

    def _list(
        self, resource: Resource, namespace: str | None, filters: Query, accept: str, trim: _Trim, page_size: int
    ) -> Listing:
        path, action = object_path(resource, namespace), describe_request("list", resource, namespace)
        type_fields = _type_fields(resource)

        def fetch(token: str, is_paged: bool, on_first_bytes: Callable[[bytes], None]) -> bytes:
            query: Query = {**filters, "limit": page_size if is_paged else "", "continue": token}
            request = self._prepare("GET", path, query=query, accept=accept, action=action)
            request.on_first_bytes = on_first_bytes
            return self._perform(request)

        items: _Items = []
        for page, is_first in walk(fetch, self._decoded_page):
            if is_first:
                items = []
            for item in page["items"] or ():
                item.update(type_fields)
                items.append(trim(item) if trim else item)
        return Listing(items, page["metadata"].get("resourceVersion", ""))

    def create(self, resource: Resource, namespace: str | None, body: Json | bytes, *, dry_run: bool = False) -> Json:
        action = describe_request("create", resource, namespace)
        return self.request("POST", object_path(resource, namespace), body=body, query=_dry_run(dry_run), action=action)

    def update(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        body: Json | bytes,
        *,
        subresource: str = "",
        dry_run: bool = False,
    ) -> Json:
        query = _dry_run(dry_run)
        return self._on_object("PUT", "update", resource, namespace, name, subresource, body=body, query=query)

    def patch(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        body: Body,
        *,
        patch_type: PatchType = "merge",
        subresource: str = "",
        dry_run: bool = False,
    ) -> Json:
        options = {"body": body, "query": _dry_run(dry_run), "content_type": _PATCH_TYPES[patch_type]}
        return self._on_object("PATCH", "patch", resource, namespace, name, subresource, **options)

    def delete(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        *,
        uid: str,
        resource_version: str | None = None,
        grace_seconds: int | None = None,
        dry_run: bool = False,
    ) -> Json:
        """Deletes that very object, never a successor of the same name. Returns the object or a `Status`."""
        if not uid:
            raise KubeError(f"cannot {describe_request('delete', resource, namespace, name)}: its UID is unknown")
        options: Json = {"propagationPolicy": "Background", "preconditions": {"uid": uid}}
        if resource_version is not None:
            options["preconditions"]["resourceVersion"] = resource_version
        if grace_seconds is not None:
            options["gracePeriodSeconds"] = grace_seconds
        if dry_run:
            # The server ignores the query of a delete that has a body.
            options["dryRun"] = ["All"]
        return self._on_object("DELETE", "delete", resource, namespace, name, "", body=options)

    def request(
        self,
        method: str,
        path: str | Sequence[str],
        *,
        body: Body | None = None,
        query: Query | None = None,
        content_type: str = "application/json",
        accept: str = "",
        action: str = "",
    ) -> Json:
        """Any request that is answered with a JSON object. `path` is escaped text, or unescaped segments."""
        path = path if isinstance(path, str) else joined_path(path)
        request = self._prepare(
            method, path, body=body, query=query, content_type=content_type, accept=accept, action=action
        )
        return self._decoded(request, self._perform(request))

    def read_if_changed(self, path: str, tag: str, *, accept: str, action: str) -> tuple[Json | None, str]:
        """The answer and its ETag. None in place of the answer if `tag` is still its ETag."""
        request = self._prepare("GET", path, accept=accept, action=action)
        request.headers = (request.headers or {}) | ({"If-None-Match": tag} if tag else {})
        try:
            reply = perform(self._transport, request, self._policy)
        except ApiError as error:
            if tag and error.status == _NOT_MODIFIED:
                return None, tag
            raise
        return self._decoded(request, reply.data), reply.headers.get("ETag", "")

    def _decoded(self, request: Request, data: bytes) -> Json:
        with suppress(orjson.JSONDecodeError):
            if isinstance(reply := decode_json(data), dict):
                return reply
        if request.is_write:
            raise UnknownOutcome(f"the reply to the request to {request.action} is not JSON", remedy=LOOK_IT_UP)
        raise self._not_an_api_server()

    def read_bytes(self, path: str, *, accept: str = "*/*", query: Query | None = None) -> bytes:
        """A GET whose answer is not JSON, such as /readyz or protobuf."""
        return self._perform(self._prepare("GET", path, query=query, accept=accept))

    def open_watch(
        self,
        resource: Resource,
        namespace: str | None,
        query: Query,
        *,
        timeout: float,
        on_socket: Callable[[socket.socket], None],
    ) -> BaseHTTPResponse:
        """The unread stream of events; `watch.Watch` is the way to use it."""
        target = with_query(object_path(resource, namespace), {**query, "watch": "true"})
        request = Request(
            "GET", target, describe_request("watch", resource, namespace), streamed=True, before_sending=on_socket
        )
        return perform(self._transport, request, Policy(timeout=timeout, retries=False))

    def _prepare(
        self,
        method: str,
        path: str,
        *,
        body: Body | None = None,
        query: Query | None = None,
        content_type: str = "",
        accept: str = "",
        action: str = "",
    ) -> Request:
        headers = {"Accept": accept} if accept else {}
        request = Request(method.upper(), with_query(path, query), action or f"{method} {path}", headers=headers)
        request.on_warning = self.warn
        if body is not None:
            headers["Content-Type"] = content_type
            try:
                request.body = body if isinstance(body, bytes) else orjson.dumps(body)
            except orjson.JSONEncodeError as error:
                raise KubeError(f"cannot {request.action}: {error}", remedy="correct that value") from None
        if not request.is_write and self._compresses:
            headers["Accept-Encoding"] = "gzip"
        if request.is_write and self._guards:
            request.before_sending = self._check_guards
        return request

    def _perform(self, request: Request) -> bytes:
        return perform(self._transport, request, self._policy).data

    def _check_guards(self, _: socket.socket) -> None:
        for guard in self._guards:
            guard()

    def _on_object(
        self,
        method: str,
        verb: str,
        resource: Resource,
        namespace: str | None,
        name: str,
        subresource: str,
        **options: Any,
    ) -> Json:
        action = describe_request(verb, resource, namespace, name)
        # Without a name the path would be the collection's, and a delete would take all of it.
        if not name or (resource.namespaced and not namespace):
            raise KubeError(f"cannot {action}: a name and a namespace are needed")
        return self.request(method, object_path(resource, namespace, name, subresource), action=action, **options)

    def _decoded_page(self, data: bytes) -> Json:
        with suppress(orjson.JSONDecodeError):
            page = decode_json(data)
            if isinstance(page, dict) and "items" in page and isinstance(page.get("metadata"), dict):
                return page
        raise self._not_an_api_server()

    def _not_an_api_server(self) -> Unreachable:
        return Unreachable(f"{self.server} does not answer like a Kubernetes API server", remedy=CHECK_SERVER)


def _type_fields(resource: Resource) -> Json:
    return {"apiVersion": resource.api_version, "kind": resource.kind}


def _dry_run(wanted: bool) -> Query | None:
    return {"dryRun": "All"} if wanted else None
