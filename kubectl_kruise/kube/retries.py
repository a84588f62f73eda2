"""The one retry policy.

A read is repeated a few times. A write is repeated only when it provably had no effect: it was never sent, or the
server turned it away unread (401, 429).
"""

import random
import threading
import time
from dataclasses import dataclass

from urllib3 import BaseHTTPResponse

from kubectl_kruise.common.activity import ACTIVITIES
from kubectl_kruise.kube.errors import KubeError, UnknownOutcome, Unreachable
from kubectl_kruise.kube.network_faults import NetworkFault
from kubectl_kruise.kube.refusals import LOOK_IT_UP, is_conversion_failure, read_status, refusal
from kubectl_kruise.kube.transport import Request, Transport

_FAULT_RETRIES = 3
_THROTTLE_RETRIES = 10
_LONGEST_RETRY_AFTER = 60
_PASSING_FAILURES = (500, 502, 503, 504)


class RateLimit:
    """Spaces requests evenly, across threads."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._lock = threading.Lock()
        self._next_turn = 0.0

    def wait(self) -> None:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + self._interval
        if turn > now:
            time.sleep(turn - now)


@dataclass(frozen=True)
class Policy:
    timeout: float = 35
    """The longest silence from the server. An admission webhook may take 30 seconds."""
    patience: float = 15
    """A fault is not retried once the request has taken this long."""
    retries: bool = True
    rate_limit: RateLimit | None = None


def backoff(failures: int, *, first: float, longest: float) -> float:
    """Doubles with each failure, with jitter so that clients which failed together do not return together."""
    return min(first * 2.0 ** min(failures, 30), longest) * random.uniform(0.5, 1)


def perform(transport: Transport, request: Request, policy: Policy) -> BaseHTTPResponse:
    """The successful reply, or a KubeError."""
    with ACTIVITIES.doing(f"waiting for the API server to {request.action}"):
        return _keep_trying(transport, request, policy)


def _keep_trying(transport: Transport, request: Request, policy: Policy) -> BaseHTTPResponse:
    give_up_at = time.monotonic() + policy.patience
    faults = throttles = 0
    renewed = False
    while True:
        if policy.rate_limit:
            policy.rate_limit.wait()
        credential = transport.credentials.current()
        try:
            reply = transport.send(request, credential, policy.timeout)
        except NetworkFault as fault:
            error = _network_error(fault, request, transport.server)
            repeatable = fault.is_transient and isinstance(error, Unreachable)
        else:
            if 200 <= reply.status < 300:
                return reply
            if reply.status == 401 and not renewed and transport.credentials.renew(credential):
                renewed = True
                continue
            status = read_status(reply.data)
            is_lasting = is_conversion_failure(reply.status, status)
            if reply.status == 429 and not is_lasting and policy.retries and throttles < _THROTTLE_RETRIES:
                pause = _retry_after(reply, throttles)
                if pause <= _LONGEST_RETRY_AFTER:
                    throttles += 1
                    time.sleep(pause)
                    continue
            error = refusal(reply.status, status, request.action, server=transport.server, is_write=request.is_write)
            repeatable = reply.status in _PASSING_FAILURES and not (request.is_write or is_lasting)
        if not (repeatable and policy.retries and faults < _FAULT_RETRIES and time.monotonic() < give_up_at):
            raise error
        time.sleep(backoff(faults, first=0.1, longest=1))
        faults += 1


def _network_error(fault: NetworkFault, request: Request, server: str) -> KubeError:
    if fault.sent and request.is_write:
        return UnknownOutcome(f"no reply to the request to {request.action}: {fault.cause}", remedy=LOOK_IT_UP)
    return Unreachable(f"cannot reach the API server at {server}: {fault.cause}", remedy=fault.remedy)


def _retry_after(reply: BaseHTTPResponse, throttles: int) -> float:
    asked = reply.headers.get("Retry-After", "").strip()
    return float(asked) if asked.isascii() and asked.isdigit() else backoff(throttles, first=0.25, longest=4)
