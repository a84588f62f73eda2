"""What a change to a Rollout may do."""

from kubectl_kruise.kind_api.unknown import Unknown
from kubectl_kruise.kinds.batchrelease.forecast import more_pods_updated
from kubectl_kruise.simulate.forecast.forecaster import Forecaster, Proposal, not_modelled


class RolloutForecaster(Forecaster):
    def if_changed(self, proposal: Proposal) -> Unknown:
        if proposal.live is None:
            return not_modelled(proposal.subject, ", but it is new, and so touches no pod of today")
        if proposal.live.status.get("phase") == "Healthy":
            return not_modelled(proposal.subject, ", but it has no release under way")
        return more_pods_updated(proposal) or super().if_changed(proposal)
