"""What the engines know of a Rollout."""

from kubectl_kruise.kind_api.kind import Column, Edits, Kind
from kubectl_kruise.kinds.rollout.dump import DUMP
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.upstream import KRUISE_ROLLOUT
from kubectl_kruise.render.everyday.tables import name_column, text_column

KIND = Kind(
    KruiseRollout,
    KRUISE_ROLLOUT,
    columns=(
        name_column(20),
        text_column("STATUS", "status.phase"),
        Column("CANARY_STEP", lambda item: KruiseRollout(item).step_number, 12),
        Column("CANARY_STATE", lambda item: KruiseRollout(item).step_state, 12),
        text_column("MESSAGE", "status.message", 40),
    ),
    edits=Edits(pause_field=lambda _: "spec.strategy.paused"),
    forecaster=f"{__package__}.forecast:RolloutForecaster",
    dump=(DUMP,),
)
