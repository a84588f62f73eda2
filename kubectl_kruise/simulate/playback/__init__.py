"""A cluster in memory, on which plans are played forward."""

from kubectl_kruise.simulate.playback.player import ActionResult, Playback
from kubectl_kruise.simulate.playback.store import Rejected, StaleWrite, Store

__all__ = ["ActionResult", "Playback", "Rejected", "StaleWrite", "Store"]
