"""The one loop around a guarded write: one that names the version that was read, and so cannot land twice."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kube.errors import Conflict, KubeError
from kubectl_kruise.kube.retries import backoff

_ATTEMPTS = 12
_Result = TypeVar("_Result")


def write_guarded(
    attempt: Callable[[], _Result], *, remedy: str, again_after: tuple[type[KubeError], ...] = (Conflict,)
) -> _Result:
    """`attempt` reads, decides and writes. After a conflict it is called again, and must decide from a new read.

    Add `UnknownOutcome` to `again_after` only if a new decision sees that its own write has landed.
    """
    for failures in range(_ATTEMPTS - 1):
        with suppress(*again_after):
            return attempt()
        time.sleep(backoff(failures, first=0.01, longest=0.5))
    try:
        return attempt()
    except again_after as error:
        raise UserError(error.message, remedy=remedy) from error
