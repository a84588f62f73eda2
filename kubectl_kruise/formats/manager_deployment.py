"""Tells kruise-manager's release and feature gates from its Deployment."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from kubectl_kruise.common.manager_flags import parse_gates, release_in
from kubectl_kruise.model.manager import (
    NEWEST_RELEASE,
    OLDEST_RELEASE,
    RELEASES,
    Manager,
    Release,
    UnknownRelease,
    format_release,
    oldest_release_with,
)
from kubectl_kruise.model.official import ControllerDeployment


def _gates(deployment: ControllerDeployment) -> dict[str, bool] | None:
    """None if the flag cannot be read, as when its value comes from a variable."""
    with suppress(ValueError):
        return parse_gates(deployment.flag_values("feature-gates"))
    return None


def tagged_release(deployment: ControllerDeployment) -> Release | None:
    return _kruise_release(deployment.container.get("image", "").partition("@")[0].rpartition(":")[2])


def _labelled_release(deployment: ControllerDeployment) -> Release | None:
    """The official chart sets no such label, but charts and tools that wrap it do."""
    labels = {
        **(((deployment.spec.get("template") or {}).get("metadata") or {}).get("labels") or {}),
        **deployment.labels,
    }
    chart = labels.get("helm.sh/chart", "kruise-")
    name, _, version = chart.partition("-")
    # Another chart's versions are its own.
    if name not in ("kruise", "openkruise"):
        return None
    return _kruise_release(labels.get("app.kubernetes.io/version", "")) or _kruise_release(version)


def manager_run_by(deployment: ControllerDeployment, by_crds: Sequence[Release] = ()) -> Manager:
    """`by_crds` are the releases that fit the cluster's CRDs, if those tell anything."""
    gates, tagged = _gates(deployment), tagged_release(deployment)
    excludes = deployment.flag_values("cloneset-scaling-exclude-preparing-delete")[-1:] == ["true"]
    manager = Manager(NEWEST_RELEASE, gates or {}, gates is not None, excludes, are_gates_guessed=gates is None)
    stated = tagged or _labelled_release(deployment)
    if stated and stated < OLDEST_RELEASE:
        why = f"kruise-manager is release {format_release(stated)}, which is too old to be supported"
        # Its gates have other defaults, too.
        return replace(
            manager,
            release=OLDEST_RELEASE,
            is_inspected=False,
            are_gates_guessed=True,
            unknown_release=UnknownRelease((OLDEST_RELEASE,), why),
        )
    if tagged:
        return manager.as_release(tagged)
    # A label may have been left behind by an upgrade, so it does not overrule the CRDs.
    possible = [stated] if stated and (stated in by_crds or not by_crds) else [*filter(None, [stated]), *by_crds]
    oldest = oldest_release_with(manager.gates)
    fitting = [each for each in RELEASES if each >= oldest] or [oldest]
    possible = [each for each in possible if each >= oldest] or fitting
    return manager.one_of(possible, "its image has no version tag")


def _kruise_release(version: str) -> Release | None:
    """A tag such as `latest` or `2025.03` tells nothing."""
    release = release_in(version)
    return release if release and release[0] <= NEWEST_RELEASE[0] else None
