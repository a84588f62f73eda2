"""Makes it look as if an official controller were installed."""

import time

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.official import KRUISE_MANAGER


def give_lease_to_manager(cluster, *, renewed_ago=0, duration=3600, official=KRUISE_MANAGER):
    cluster.add_namespace(official.namespace)
    spec = {
        "holderIdentity": f"{official.deployment}-0_1234",
        "leaseDurationSeconds": duration,
        "renewTime": format_time(time.time() - renewed_ago, microseconds=True),
    }
    metadata = {"name": official.lease, "namespace": official.namespace}
    cluster.create({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec})
