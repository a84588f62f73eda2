"""What the engines know of an ImagePullJob."""

from kubectl_kruise.edits.dotted import value_at
from kubectl_kruise.kind_api.kind import Column, Kind
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.imagepulljob.view import ImagePullJob
from kubectl_kruise.render.everyday.tables import count_columns, name_column

KIND = Kind(
    ImagePullJob,
    columns=(
        name_column(),
        Column("PHASE", lambda item: "Completed" if value_at(item, "status.completionTime") else "Running"),
        *count_columns(COMPLETED="succeeded", FAILED="failed", TOTAL="desired"),
    ),
    harms=NO_HARM,
)
