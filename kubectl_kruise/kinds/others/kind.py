"""Of these the engines know only that they delete no PVC, and leave the running pods of workloads alone."""

from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.upstream import KRUISE_MANAGER, KRUISE_ROLLOUT, UpstreamController


def _harmless(kind: str, controller: UpstreamController = KRUISE_MANAGER) -> Kind:
    return Kind(type(kind, (Managed,), {"resource": KINDS.resource(kind.lower())}), controller, harms=NO_HARM)


EPHEMERALJOB = _harmless("EphemeralJob")
IMAGELISTPULLJOB = _harmless("ImageListPullJob")
NODEIMAGE = _harmless("NodeImage")
NODEPODPROBE = _harmless("NodePodProbe")
PERSISTENTPODSTATE = _harmless("PersistentPodState")
ROLLOUTHISTORY = _harmless("RolloutHistory", KRUISE_ROLLOUT)
TRAFFICROUTING = _harmless("TrafficRouting", KRUISE_ROLLOUT)
