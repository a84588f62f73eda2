"""What the engines know of a Deployment: only that a release may act on it."""

from kubectl_kruise.kind_api.kind import Edits, Kind, Related
from kubectl_kruise.kinds.deployment.dump import DUMP
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.model.pod import Pod

KIND = Kind(
    Deployment,
    None,
    (Related(ReplicaSet, is_optional=True, is_owned=True), Related(Pod)),
    dump=DUMP,
    edits=Edits(has_template=True),
)
