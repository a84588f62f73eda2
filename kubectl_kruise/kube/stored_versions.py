"""Reads a custom resource while its conversion webhook is down.

An object stays in the version in which it was last written, and needs no conversion when it is read through that one.
The server's error names that version. No write works: each one converts the object to the CRD's storage version.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from kubectl_kruise.kube.errors import ApiError, KubeError, Unreachable
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.unknown import WhyUnknown

_Result = TypeVar("_Result")

_LARGEST_PAGE = 256


class ConversionFailed(ApiError):
    """A CRD's conversion webhook did not answer, or refused."""

    @property
    def why_unknown(self) -> WhyUnknown:
        why = WhyUnknown(self)
        why.is_conversion_failure = True
        return why

    @property
    def stored_version(self) -> str:
        """The version that it was asked to convert from."""
        found = re.search(r"conversion webhook for [\w.-]+/(\w+), Kind=", self.server_message)
        return found[1] if found else ""


def through_stored_version(
    resource: Resource,
    read: Callable[[Resource], _Result],
    read_mixed: Callable[[Resource, Resource], _Result] | None = None,
) -> _Result:
    """`read_mixed` is for a collection that holds objects of both versions, and so fails through either."""
    try:
        return read(resource)
    except ConversionFailed as failure:
        if failure.stored_version in ("", resource.version):
            raise
        stored = resource.at(failure.stored_version)
        try:
            return read(stored)
        except ConversionFailed:
            if read_mixed is None:
                raise failure from None
        try:
            return read_mixed(resource, stored)
        except KubeError:
            raise failure from None


def walk_mixed(fetch: Callable[[Resource, str, int], Json], one: Resource, other: Resource) -> tuple[list[Json], str]:
    """The items and resource version of one snapshot. `fetch` takes a continue token and a page size.

    A token names a place in the storage, so it holds for every version. Pages shrink until each has only one version.
    """
    items: list[Json] = []
    token, size, is_second_try = "", 1, False
    while True:
        try:
            page = fetch(one, token, size)
        # A webhook that hangs shows as a timeout.
        except (ConversionFailed, Unreachable):
            if is_second_try:
                raise
            if size == 1:
                one, other, is_second_try = other, one, True
            size = 1
            continue
        items += page["items"] or ()
        if not (token := page["metadata"].get("continue", "")):
            return items, page["metadata"].get("resourceVersion", "")
        size, is_second_try = min(2 * size, _LARGEST_PAGE), False
