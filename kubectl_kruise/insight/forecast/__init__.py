"""What a change would do, found by playing the planner forward on a cluster in memory."""

from kubectl_kruise.insight.forecast.change import Change, applied, as_manifest, with_admission
from kubectl_kruise.insight.forecast.result import Forecast, Wave
from kubectl_kruise.insight.forecast.run import forecast

__all__ = ["Change", "Forecast", "Wave", "applied", "as_manifest", "forecast", "with_admission"]
