import json

import pytest

from kubectl_kruise.applying import conversion
from kubectl_kruise.applying.applier import How, Method
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.template import with_webhook_defaults
from kubectl_kruise.simulate.forecast import applied, as_manifest
from tests.support.builders import view_of
from tests.support.daemonsets import ALPHA, BETA, daemonset
from tests.support.manifests import cloneset
from tests.support.statefulsets import retention, statefulset

WEB = cloneset()
WITHOUT_REPLICAS = patched(WEB, {"spec": {"replicas": None}})
REPLICAS = {"spec": {"replicas": 3}}
LAST_APPLIED = {"metadata": {"annotations": {LAST_APPLIED_ANNOTATION: json.dumps(WEB)}}}
HELM = {"metadata": {"annotations": {"meta.helm.sh/release-name": "shop"}}}


def converted(raw, api_version):
    return conversion.converted(type(view_of(raw)), raw, api_version)


def tree(value):
    return {f"f:{key}": tree(child) for key, child in value.items()} if isinstance(value, dict) else {}


def entry(manager, operation, *parts, day=1, **more):
    fields = {}
    for part in parts:
        fields = patched(fields, tree({key: part[key] for key in ("metadata", "spec") if key in part}))
    time = f"2025-01-0{day}T00:00:00Z"
    return {"manager": manager, "operation": operation, "apiVersion": ALPHA, "time": time, "fieldsV1": fields, **more}


def change_of(manifest, stored, *entries, how=None):
    live = view_of(patched(stored, {"metadata": {"managedFields": [*entries] or None}}))
    return applied(type(live), as_manifest(manifest, live.namespace), live, how)


def each_result(change, *place):
    return [value_at(each.edited.raw, place) for each in (change, *change.alternatives)]


BY_KUBECTL = entry("kubectl-client-side-apply", "Update", WEB, LAST_APPLIED)
BY_HELM = entry("helm", "Update", WEB, HELM)
SCALED = entry("kube-controller-manager", "Update", REPLICAS, subresource="scale")


@pytest.mark.parametrize(
    ("entries", "how", "applier"),
    [
        ([BY_KUBECTL], How(), "kubectl, client-side"),
        ([entry("kubectl-create", "Update", WEB)], How(), "kubectl, client-side"),
        ([entry("kubectl", "Apply", WEB)], How(), "kubectl, server-side"),
        ([entry("argocd-controller", "Update", WEB, LAST_APPLIED)], How(), "Argo CD, client-side"),
        ([entry("argocd-controller", "Apply", WEB)], How(), "Argo CD, server-side"),
        ([entry("kustomize-controller", "Apply", WEB)], How(), "Flux, server-side"),
        (
            [entry("ci", "Apply", WEB), entry("scaler", "Apply", REPLICAS, day=2)],
            How(),
            "field manager ci, server-side",
        ),
        ([BY_HELM, SCALED], How(), "Helm, client-side"),
        ([entry("terraform-provider-helm", "Update", WEB, HELM)], How(), "Helm, client-side"),
        ([entry("helm", "Apply", WEB, HELM)], How(), "Helm, server-side"),
        ([entry("helm", "Apply", WEB, HELM), entry("helm", "Update", REPLICAS, day=2)], How(), "Helm, client-side"),
        ([entry("helm", "Apply", WEB, HELM)], How(Method.HELM), "Helm, server-side"),
        ([BY_HELM], How(Method.SERVER_SIDE), "Helm, server-side"),
        ([BY_HELM], How(Method.KUBECTL), "kubectl, client-side"),
        ([BY_KUBECTL], How(Method.SERVER_SIDE), "kubectl, server-side"),
        ([BY_KUBECTL], How(field_manager="ci"), "field manager ci, server-side"),
        ([BY_KUBECTL], How(Method.HELM), "Helm, client-side"),
    ],
)
def test_it_tells_who_applies_a_workload_unless_it_is_told(entries, how, applier):
    assert str(change_of(WEB, WEB, *entries, how=how).applier) == applier


@pytest.mark.parametrize(
    ("entries", "replicas"),
    [
        pytest.param([entry("kubectl-create", "Update", WEB)], [3], id="never applied"),
        pytest.param([entry("ci", "Apply", WEB)], [None], id="server-side"),
        pytest.param([entry("ci", "Apply", WITHOUT_REPLICAS), SCALED], [3], id="server-side, once scaled"),
        pytest.param([BY_HELM], [None], id="Helm"),
        pytest.param([entry("helm", "Update", WITHOUT_REPLICAS, HELM), SCALED], [3, None], id="Helm, once scaled"),
        pytest.param(
            [entry("kustomize-controller", "Apply", WITHOUT_REPLICAS), entry("kubectl-edit", "Update", REPLICAS)],
            [None],
            id="Flux undoes kubectl's edits",
        ),
        pytest.param([BY_HELM, entry("ci", "Apply", WEB, day=2)], [3, None], id="two tools have applied it"),
    ],
)
def test_what_becomes_of_a_field_that_the_manifest_leaves_out(entries, replicas):
    assert each_result(change_of(WITHOUT_REPLICAS, WEB, *entries), "spec", "replicas") == replicas


@pytest.mark.parametrize(("marks", "may_stay"), [({}, True), (HELM, True), (LAST_APPLIED, False)])
def test_without_managed_fields_only_kubectls_own_record_settles_it(marks, may_stay):
    results = each_result(change_of(WITHOUT_REPLICAS, patched(WEB, marks)), "spec", "replicas")
    assert set(results) == ({3, None} if may_stay else {None})


@pytest.mark.parametrize(("installed", "replicas"), [(None, [9, 3]), (3, [9]), (5, [3])])
def test_helm_sends_a_scaled_number_only_if_the_chart_changes_it(installed, replicas):
    how = How(helm_manifest=[cloneset(replicas=installed)] if installed else [])
    entries = entry("helm", "Update", WITHOUT_REPLICAS, HELM), SCALED
    change = change_of(WEB, patched(cloneset(replicas=9), HELM), *entries, how=how)
    assert each_result(change, "spec", "replicas") == replicas


def test_a_wrong_installed_manifest_does_not_hide_what_helm_is_seen_to_own():
    change = change_of(WITHOUT_REPLICAS, patched(WEB, HELM), BY_HELM, how=How(helm_manifest=[WITHOUT_REPLICAS]))
    assert each_result(change, "spec", "replicas") == [3, None]


def test_helm_does_not_send_an_unchanged_list_so_it_keeps_its_defaults():
    stored = patched(WEB, {"spec": {"template": with_webhook_defaults(WEB["spec"]["template"], (1, 9))}})
    change = change_of(cloneset(replicas=5), stored, BY_HELM)
    assert (change.edited.template, change.edited.replicas) == (stored["spec"]["template"], 5)


@pytest.mark.parametrize(("manager", "is_warned"), [("ci", True), ("argocd-controller", False)])
def test_a_conflict_is_named_unless_the_tool_always_forces_it(manager, is_warned):
    change = change_of(WEB, cloneset(replicas=9), entry(manager, "Apply", WITHOUT_REPLICAS), SCALED)
    assert change.edited.replicas == 3
    assert ["spec.replicas (kube-controller-manager)" in each for each in change.warnings] == [True] * is_warned


def test_argo_cds_sync_options_are_followed():
    def synced_with(options):
        manifest = patched(
            WITHOUT_REPLICAS, {"metadata": {"annotations": {"argocd.argoproj.io/sync-options": options}}}
        )
        return change_of(manifest, WEB, entry("argocd-controller", "Apply", WITHOUT_REPLICAS), SCALED)

    assert [synced_with(each).edited.replicas for each in ("Prune=false", "Prune=false, Replace=true")] == [3, 1]
    with pytest.raises(InvalidField, match="delete the workload"):
        synced_with("Force=true,Replace=true")


@pytest.mark.parametrize(
    "alpha",
    [
        cloneset(updateStrategy={"type": "InPlaceIfPossible", "partition": 1, "maxSurge": 2}),
        cloneset(updateStrategy={"type": "OnDelete"}, scaleStrategy={"disablePVCReuse": True}),
        cloneset(),
    ],
)
def test_a_cloneset_means_the_same_in_both_versions(alpha):
    def meaning(raw):
        view = view_of(raw)
        strategy = view.update_strategy
        return view.scale_strategy, strategy.policy, strategy.on_delete, strategy.partition, strategy.max_surge

    beta = converted(alpha, BETA)
    assert view_of(beta).served.version == "v1beta1"
    assert meaning(alpha) == meaning(beta) == meaning(converted(beta, ALPHA))


def test_a_daemonset_means_the_same_in_both_versions():
    progressive = {"metadata": {"annotations": {"daemonset.kruise.io/progressive-create-pod": "true"}}}
    alpha = patched(daemonset(version=ALPHA, rolling={"rollingUpdateType": "Surging"}), progressive)
    beta = patched(converted(alpha, BETA), {"metadata": {"annotations": None}})
    views = [view_of(each) for each in (alpha, beta, converted(beta, ALPHA))]
    assert {(each.scales_by_partition, each.update_strategy) for each in views} == {(True, views[0].update_strategy)}


def test_a_statefulset_that_is_applied_as_v1alpha1_loses_what_only_v1beta1_has():
    stored = statefulset(reserveOrdinals=[1], **retention(scaled="Delete"))
    edited = change_of(
        statefulset(replicas=2) | {"apiVersion": ALPHA}, stored, entry("kubectl-create", "Update")
    ).edited
    assert (edited.served.version, edited.replicas, edited.reservations, edited.retains_pvcs) == (
        "v1beta1",
        2,
        (),
        True,
    )


def test_server_side_apply_removes_what_it_set_through_the_other_version():
    alpha = cloneset(updateStrategy={"type": "InPlaceIfPossible", "partition": 1})
    manifest = converted(cloneset(updateStrategy={"type": "InPlaceIfPossible"}), BETA)
    change = change_of(manifest, converted(alpha, BETA), entry("ci", "Apply", alpha))
    assert change.edited.spec["updateStrategy"]["rollingUpdate"] == {"podUpdatePolicy": "InPlaceIfPossible"}
