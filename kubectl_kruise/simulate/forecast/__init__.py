"""What a change would do, found by playing the planner forward on a cluster in memory."""

from kubectl_kruise.kind_api.unknown import Harm, Unknown
from kubectl_kruise.simulate.forecast.admission import with_admission
from kubectl_kruise.simulate.forecast.change import Change, applied, as_manifest
from kubectl_kruise.simulate.forecast.possibilities import forecast_each_way
from kubectl_kruise.simulate.forecast.result import Forecast, Wave
from kubectl_kruise.simulate.forecast.run import forecast

__all__ = [
    "Change",
    "Forecast",
    "Harm",
    "Unknown",
    "Wave",
    "applied",
    "as_manifest",
    "forecast",
    "forecast_each_way",
    "with_admission",
]
