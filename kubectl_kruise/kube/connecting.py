"""Makes a client from the command line's flags and the kubeconfig."""

from collections.abc import Callable
from dataclasses import replace

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.disk_cache import DiskCache
from kubectl_kruise.kube.kubeconfig import resolve
from kubectl_kruise.kube.retries import Policy, RateLimit
from kubectl_kruise.kube.transport import Transport


def connect(
    flags: ConnectionFlags,
    *,
    pool_size: int = 8,
    opens_ahead: int = 0,
    qps: float = 0,
    on_warning: Callable[[str], None] | None = None,
) -> Client:
    """Reads the configuration and makes no request. `pool_size` should cover all workers and watches.

    If the server is far away, the first request brings the number of connections up to `opens_ahead`.
    """
    connection = resolve(flags)
    policy = Policy(rate_limit=RateLimit(qps) if qps > 0 else None)
    if flags.request_timeout > 0:
        timeout = min(flags.request_timeout, 86400)
        policy = replace(policy, timeout=timeout, patience=min(timeout, policy.patience))
    transport = Transport(connection, pool_size, opens_ahead, on_warning)
    cache = DiskCache(flags.cache_dir, transport.server)
    return Client(
        transport, policy, connection.namespace, cache, compresses=not connection.endpoint.disable_compression
    )
