"""What the engines know of a BroadcastJob."""

from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.broadcastjob.view import BroadcastJob
from kubectl_kruise.render.everyday.tables import count_columns, name_column

KIND = Kind(
    BroadcastJob,
    columns=(name_column(), *count_columns(DESIRED="desired", ACTIVE="active", SUCCEEDED="succeeded", FAILED="failed")),
    harms=NO_HARM,
)
