"""How a UnitedDeployment with the Fixed strategy divides its replicas."""

import math
from collections.abc import Mapping

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.uniteddeployment.view import UnitedDeployment
from kubectl_kruise.model.fields import Fields


def allocated(united: UnitedDeployment, today: Mapping[str, int]) -> dict[str, int]:
    spec = Fields(united.spec, "spec")
    total = spec.count("replicas")
    fixed, least, most = (_stated(united, key, total) for key in ("replicas", "minReplicas", "maxReplicas"))
    if least or most:
        shares = dict.fromkeys(united.subsets, 0)
        # In the order of the subsets: first each one's minimum, then as many as each will take.
        for limits, default in ((least, 0), (most, total)):
            for name in shares:
                shares[name] += max(min(limits.get(name, default) - shares[name], total - sum(shares.values())), 0)
        return shares
    others = [name for name in united.subsets if name not in fixed]
    left = total - sum(fixed.values())
    if (left < 0 or (left and not others)) if spec.has("replicas") else others:
        raise InvalidField("spec.topology.subsets", "their replicas do not add up to spec.replicas")
    # What does not divide evenly goes to those that are largest today, and then by name from the end.
    others.sort(key=lambda name: (today.get(name, 0), name), reverse=True)
    return fixed | {name: left // len(others) + (at < left % len(others)) for at, name in enumerate(others)}


def _stated(united: UnitedDeployment, key: str, total: int) -> dict[str, int]:
    amounts = {each.text("name"): each.amount(key) for each in united.topology.sections("subsets") if each.has(key)}
    return {
        name: math.floor(total * each.number / 100 + 0.5) if each.is_percentage else int(each.number)
        for name, each in amounts.items()
    }
