"""The credentials to present now: fixed ones, a token file that rotates, or what an issuer or a plugin gives."""

import base64
import math
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from kubectl_kruise.kube.clock import elapsed
from kubectl_kruise.kube.connection import Endpoint, UserCredentials
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.kubeconfig_files import read_file

_TOKEN_FILE_LIFETIME = 60
_FAILURE_LIFETIME = 2
_TOKEN = re.compile(r"[ -~]+")


@dataclass(frozen=True, repr=False)
class Credential:
    authorization: str = ""
    certificate: bytes = b""
    key: bytes = b""


class Credentials:
    """Thread-safe. However many requests find a credential stale, it is fetched once."""

    def __init__(self, identity: UserCredentials, endpoint: Endpoint, clock: Callable[[], float] = elapsed) -> None:
        self._identity = identity
        self._endpoint = endpoint
        self._clock = clock
        self._lock = threading.Lock()
        self._current = Credential()
        self._stale_at = -math.inf
        self._failure: KubeError | None = None
        self._failed_at = -math.inf

    def current(self) -> Credential:
        with self._lock:
            if self._clock() >= self._stale_at:
                self._refresh()
            return self._current

    def renew(self, rejected: Credential) -> bool:
        """After a 401: is there now something else to try?"""
        with self._lock:
            if self._current is rejected:
                self._refresh()
            return self._current != rejected

    def _refresh(self) -> None:
        # Threads that queued behind a failed login share its error, rather than each prompting again.
        if self._failure and self._clock() < self._failed_at + _FAILURE_LIFETIME:
            raise KubeError(self._failure.message, remedy=self._failure.remedy)
        try:
            self._current, lifetime = self._fetch()
        except KubeError as failure:
            self._failure, self._failed_at = failure, self._clock()
            raise
        self._stale_at = self._clock() + lifetime

    def _fetch(self) -> tuple[Credential, float]:
        identity = self._identity
        fixed = Credential("", identity.certificate, identity.key)
        if identity.token_file:
            return replace(fixed, authorization=self._from_token_file()), _TOKEN_FILE_LIFETIME
        if identity.token:
            return replace(fixed, authorization=_bearer(identity.token)), math.inf
        if identity.oidc:
            from kubectl_kruise.kube.oidc import id_token

            token, lifetime = id_token(identity.oidc)
            return replace(fixed, authorization=_bearer(token)), lifetime
        if identity.username or identity.password:
            pair = f"{identity.username}:{identity.password}".encode(errors="replace")
            return replace(fixed, authorization=f"Basic {base64.b64encode(pair).decode()}"), math.inf
        if identity.exec_plugin is None or identity.certificate:
            return fixed, math.inf

        from kubectl_kruise.kube.exec_plugin import run_plugin

        issued = run_plugin(identity.exec_plugin, self._endpoint)
        return Credential(issued.token and _bearer(issued.token), issued.certificate, issued.key), issued.lifetime

    def _from_token_file(self) -> str:
        path = self._identity.token_file
        try:
            token = read_file(path, "tokenFile").decode(errors="replace").strip()
            if not token:
                raise KubeError(f"tokenFile {path} is empty", remedy="put a token in it")
            return _bearer(token)
        except KubeError:
            # The file may be in the middle of a rotation, and the last token may well still be good.
            if last := self._current.authorization or (self._identity.token and _bearer(self._identity.token)):
                return last
            raise


def _bearer(token: str) -> str:
    # Checked here because the HTTP library's own complaint would quote the token.
    if not _TOKEN.fullmatch(token):
        raise KubeError(
            "the token holds a line break or another character that cannot be sent", remedy="check how it was copied"
        )
    return f"Bearer {token}"
