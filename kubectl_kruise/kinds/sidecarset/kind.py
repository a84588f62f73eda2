"""What the engines know of a SidecarSet."""

from kubectl_kruise.kind_api.kind import Edits, Kind
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.render.everyday.tables import count_columns, name_column

KIND = Kind(
    SidecarSet,
    columns=(
        name_column(),
        *count_columns(MATCHED="matchedPods", UPDATED="updatedPods", READY="readyPods", INJECTED="matchedPods"),
    ),
    edits=Edits(pod_spec="spec"),
    harms=RECREATE,
)
