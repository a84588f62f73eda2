"""All that `plan` found for one input, and whether a pipeline may go on."""

from dataclasses import dataclass, field

from kubectl_kruise.kind_api.unknown import Harm, Unknown
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.simulate.forecast.result import Forecast
from kubectl_kruise.simulate.forecast.sidecars import SidecarForecast


@dataclass(frozen=True, slots=True)
class NotForecast:
    subject: Identity
    unknown: Unknown


@dataclass(frozen=True, slots=True)
class Pruned:
    """An object that Helm deletes because the release no longer holds it, and what goes with it."""

    subject: Identity
    release: str
    pods: tuple[str, ...]
    pvcs_lost: tuple[PVC, ...]
    pvcs_kept: tuple[str, ...] = ()
    unknowns: tuple[Unknown, ...] = ()

    @property
    def harms(self) -> frozenset[Harm]:
        return frozenset([Harm.DATA_LOSS] if self.pvcs_lost else [])


@dataclass(slots=True)
class Review:
    forecasts: list[Forecast] = field(default_factory=list)
    pruned: list[Pruned] = field(default_factory=list)
    sidecars: list[SidecarForecast] = field(default_factory=list)
    not_forecast: list[NotForecast] = field(default_factory=list)
    # Manifests that are wrong, or that the cluster would refuse.
    invalid: list[NotForecast] = field(default_factory=list)
    # Why a workload, or something that its forecast needs, could not be read.
    read_errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The volumes of the PVCs that would be lost.
    volumes: Snapshot = field(default_factory=Snapshot)

    @property
    def outcomes(self) -> list[tuple[Identity, Forecast | Pruned]]:
        forecasts = [(Identity.of(each.workload), each) for each in self.forecasts]
        return [*forecasts, *((each.subject, each) for each in self.pruned)]

    @property
    def unknowns(self) -> list[NotForecast]:
        """What was not forecast at all, and what the forecasts had to leave open."""
        left_open = (NotForecast(subject, unknown) for subject, each in self.outcomes for unknown in each.unknowns)
        return [*self.not_forecast, *left_open]

    def doing(self, harm: Harm) -> list[Identity]:
        return [subject for subject, each in self.outcomes if harm in each.harms]

    def not_ruling_out(self, harm: Harm) -> list[NotForecast]:
        certain = set(self.doing(harm))
        return [each for each in self.unknowns if harm in each.unknown.harms and each.subject not in certain]
