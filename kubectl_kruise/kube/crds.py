"""Installing our CRDs where a cluster has none."""

import time
from collections.abc import Iterator

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import AlreadyExists
from kubectl_kruise.model.manager import NEWEST_VERSION, KruiseVersion
from kubectl_kruise.model.resources import CRDS, Json

_ESTABLISH_SECONDS = 60


def definitions(kinds: Registry, version: KruiseVersion = NEWEST_VERSION) -> list[Json]:
    return [kind.crd(version) for kind in kinds if kind.crd]


def install_crds(
    client: Client, kinds: Registry, version: KruiseVersion = NEWEST_VERSION, *, dry_run: bool = False
) -> Iterator[tuple[str, bool]]:
    """Yield each CRD's name and whether it was absent. One that exists is never altered."""
    for definition in definitions(kinds, version):
        name = definition["metadata"]["name"]
        existing = client.get(CRDS, None, name)
        if existing and existing["metadata"].get("deletionTimestamp"):
            raise UserError(f"CRD {name} is being deleted", remedy="run this again once it has gone")
        absent = existing is None and (dry_run or _create(client, definition))
        if not dry_run:
            wait_until_established(client, name)
        yield name, absent


def wait_until_established(client: Client, name: str) -> None:
    deadline = time.monotonic() + _ESTABLISH_SECONDS
    remedy = f"see 'kubectl describe crd {name}'"
    while True:
        status = (client.get(CRDS, None, name) or {}).get("status", {})
        conditions = {condition["type"]: condition for condition in status.get("conditions") or []}
        if conditions.get("Established", {}).get("status") == "True":
            return
        if (names := conditions.get("NamesAccepted", {})).get("status") == "False":
            raise UserError(f"CRD {name} exists but is not served: {names.get('message')}", remedy=remedy)
        if time.monotonic() > deadline:
            raise UserError(f"CRD {name} is not served after {_ESTABLISH_SECONDS} seconds", remedy=remedy)
        time.sleep(0.05)


def _create(client: Client, definition: Json) -> bool:
    try:
        client.create(CRDS, None, definition)
    except AlreadyExists:
        return False
    return True
