"""Makes a client from the command line's flags and the kubeconfig."""

from collections.abc import Callable
from dataclasses import replace

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.kubeconfig import resolve
from kubectl_kruise.kube.proxies import is_loopback
from kubectl_kruise.kube.retries import Policy, RateLimit
from kubectl_kruise.kube.transport import Transport


def connect(
    flags: ConnectionFlags, *, pool_size: int = 8, qps: float = 0, on_warning: Callable[[str], None] | None = None
) -> Client:
    """Reads the configuration and makes no request. `pool_size` should cover all workers and watches."""
    connection = resolve(flags)
    policy = Policy(rate_limit=RateLimit(qps) if qps > 0 else None)
    if flags.request_timeout > 0:
        timeout = min(flags.request_timeout, 86400)
        policy = replace(policy, timeout=timeout, patience=min(timeout, policy.patience))
    endpoint = connection.endpoint
    compresses = not endpoint.disable_compression and not is_loopback(endpoint.server)
    return Client(Transport(connection, pool_size, on_warning), policy, connection.namespace, compresses=compresses)
