"""What the engines know of a UnitedDeployment."""

from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kinds.uniteddeployment.view import UnitedDeployment
from kubectl_kruise.render.everyday.tables import DESIRED_COLUMN, count_columns, name_column

KIND = Kind(
    UnitedDeployment,
    columns=(
        name_column(),
        DESIRED_COLUMN,
        *count_columns(UPDATED="updatedReplicas", READY="readyReplicas", AVAILABLE="replicas"),
    ),
    forecaster=f"{__package__}.forecast:UnitedForecaster",
)
