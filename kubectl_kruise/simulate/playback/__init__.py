"""A cluster in memory, on which plans are played forward."""

from kubectl_kruise.simulate.playback.player import Outcome, Playback
from kubectl_kruise.simulate.playback.store import Conflict, Rejected, Store

__all__ = ["Conflict", "Outcome", "Playback", "Rejected", "Store"]
