"""What a change to a UnitedDeployment may do."""

from kubectl_kruise.applying.places import value_at
from kubectl_kruise.kind_api.unknown import ANY_HARM, RECREATE, Unknown
from kubectl_kruise.simulate.forecast.forecaster import Forecaster, Proposal, not_modelled


class UnitedForecaster(Forecaster):
    may_hold_pvcs = True

    def if_changed(self, proposal: Proposal) -> Unknown:
        subject, live = proposal.subject, proposal.live
        if live is None:
            return not_modelled(subject, ", but it is new, and so touches no pod of today")
        templates = value_at(live.spec, ("template", "cloneSetTemplate", "spec", "volumeClaimTemplates"))
        harms = ANY_HARM if templates or proposal.has_pvcs(subject) else RECREATE
        remedy = "run plan on one of its workloads with the same change, and then pass --allow-unknown"
        return not_modelled(subject, ", and its spec changes", remedy, harms)
