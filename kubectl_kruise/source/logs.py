"""The last lines of containers that keep ending."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from kubectl_kruise.diagnose.causes.classify import cause_of
from kubectl_kruise.diagnose.causes.remedies import ENDINGS, has_restarted_since
from kubectl_kruise.kube.addressing import object_path
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.event import Event, last_log_event
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.source.reads import MOST_LOOKUPS, Reads

_QUERY = {"tailLines": "5", "limitBytes": "4096"}


def start_reading_logs(reads: Reads, pods: Iterable[Pod], now: float) -> None:
    """One log for each cause: each read goes to a kubelet, and a finding quotes only one."""
    causes = (cause_of(pod, reads.snapshot, now) for pod in pods if pod.node_name)
    distinct = {(each.key, each.pod.revision_label): each for each in causes if each.reason in ENDINGS}
    for cause in [*distinct.values()][:MOST_LOOKUPS]:
        reads.start(Event, partial(_last_log, reads.quick.client, cause.pod, cause.container))


def _last_log(client: Client, pod: Pod, container: str) -> list[Event]:
    # The cause is known without the log, so a user who may not read it misses no check.
    query = _QUERY | {"container": container, "previous": str(has_restarted_since(pod, container)).lower()}
    with suppress(KubeError):
        data = client.read_bytes(object_path(PODS, pod.namespace, pod.name, "log"), query=query)
        # A kubelet that has removed the container says so in place of the log, and reports no error.
        if data.startswith(b"unable to retrieve container logs"):
            return []
        return [last_log_event(pod, container, data.decode(errors="replace"))]
    return []
