import inspect
import time

import pytest


def eventually(condition, timeout=90, *, context=str):
    """Return `condition()` once it is truthy. A failed `assert` inside it counts as not yet."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        try:
            if outcome := condition():
                return outcome
        except AssertionError as failure:
            outcome = failure
        if time.monotonic() > deadline:
            pytest.fail(f"not true after {timeout}s: {_source(condition)}\nlast outcome: {outcome!r}\n{context()}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)


def _source(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)
