"""What a test needs that a clone may lack."""

import os

import pytest


def missing(need, reason):
    """Skips the test, or fails it if KUBECTL_KRUISE_REQUIRE lists the need: in CI, a skip would go unnoticed."""
    __tracebackhide__ = True
    if need in os.environ.get("KUBECTL_KRUISE_REQUIRE", "").split(","):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
