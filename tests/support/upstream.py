"""Makes it look as if an upstream controller were installed."""

import time

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.upstream import KRUISE_MANAGER


def give_lease_to_manager(cluster, *, renewed_ago=0, duration=3600, upstream=KRUISE_MANAGER):
    cluster.add_namespace(upstream.namespace)
    spec = {
        "holderIdentity": f"{upstream.deployment}-0_1234",
        "leaseDurationSeconds": duration,
        "renewTime": format_time(time.time() - renewed_ago, microseconds=True),
    }
    metadata = {"name": upstream.lease, "namespace": upstream.namespace}
    cluster.create({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec})
