"""A request's URL, and the words for it in an error."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote, urlencode

from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.resources import Resource

Query = Mapping[str, str | int]


def is_segment(text: str) -> bool:
    """The server unescapes a path before it splits it, so no escaping makes these safe."""
    return text not in ("", ".", "..") and "/" not in text and "%" not in text


def object_path(resource: Resource, namespace: str | None, name: str = "", subresource: str = "") -> str:
    return joined_path(resource.path(namespace, name, subresource))


def joined_path(segments: Sequence[str]) -> str:
    for segment in segments:
        if not is_segment(segment):
            raise KubeError(f'"{segment}" is not a valid name', remedy="a name cannot be . or .., nor hold / or %")
    return "/" + "/".join([quote(segment, safe="", errors="replace") for segment in segments])


def with_query(path: str, query: Query | None) -> str:
    given = {key: value for key, value in query.items() if value != ""} if query else None
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def describe_request(verb: str, resource: Resource, namespace: str | None, name: str = "") -> str:
    """Follows "cannot" in an error, as in `get pod/web in namespace shop`."""
    what = f"{resource.kind.lower()}/{name}" if name else resource.full_name
    return f"{verb} {what} in namespace {namespace}" if namespace and resource.namespaced else f"{verb} {what}"
