"""`plan -o json`."""

from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.render.forecast import forecast_json, open_harms, pvc_json
from kubectl_kruise.render.plan.sidecars import sidecar_json
from kubectl_kruise.simulate.forecast.review import NotForecast, Pruned, Review


def review_json(review: Review) -> Json:
    pruned = [_pruned_json(each, review.volumes) for each in review.pruned]
    return {
        # The pruned are here too, so that a script which looks for `losesData` misses none.
        "workloads": [*(forecast_json(each, review.volumes) for each in review.forecasts), *pruned],
        "pruned": pruned,
        "sidecarSets": [sidecar_json(each) for each in review.sidecars],
        "notForecast": [_not_forecast_json(each) for each in (*review.unknowns, *review.invalid)],
        "warnings": review.warnings,
    }


def _pruned_json(pruned: Pruned, volumes: Snapshot) -> Json:
    subject = pruned.subject
    return {
        "kind": subject.kind,
        "namespace": subject.namespace,
        "name": subject.name,
        "new": False,
        "pruned": True,
        "removed": list(pruned.pods),
        "claimsDeleted": [pvc.name for pvc in pruned.pvcs_lost],
        "claimDetails": [pvc_json(pvc, volumes) for pvc in pruned.pvcs_lost],
        "losesData": bool(pruned.pvcs_lost),
        "cannotRuleOut": open_harms(pruned.unknowns),
        "appliedBy": None,
        **{key: [] for key in ("inPlace", "recreated", "recreateCauses", "waves", "waits")},
        **{key: [] for key in ("claimsDeletedAfterStall", "assumptions")},
        **dict.fromkeys(("added", "minAvailable", "podsInLaterWaves", "recreatedAfterStall"), 0),
    }


def _not_forecast_json(entry: NotForecast) -> Json:
    subject, unknown = entry.subject, entry.unknown
    return {
        "kind": subject.kind,
        "namespace": subject.namespace,
        "name": subject.name,
        "reason": unknown.reason,
        "remedy": unknown.remedy,
        "cannotRuleOut": open_harms([unknown]),
    }
