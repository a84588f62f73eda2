"""Tells kruise-manager's version and feature gates from its Deployment."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from kubectl_kruise.common.manager_flags import parse_gates, version_in
from kubectl_kruise.model.manager import (
    NEWEST_VERSION,
    OLDEST_VERSION,
    VERSIONS,
    KruiseVersion,
    Manager,
    UnknownVersion,
    format_version,
    oldest_version_with,
)
from kubectl_kruise.model.upstream import ControllerDeployment


def _gates(deployment: ControllerDeployment) -> dict[str, bool] | None:
    """None if the flag cannot be read, as when its value comes from a variable."""
    with suppress(ValueError):
        return parse_gates(deployment.flag_values("feature-gates"))
    return None


def tagged_version(deployment: ControllerDeployment) -> KruiseVersion | None:
    return _kruise_version(deployment.container.get("image", "").partition("@")[0].rpartition(":")[2])


def _labelled_release(deployment: ControllerDeployment) -> KruiseVersion | None:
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
    return _kruise_version(labels.get("app.kubernetes.io/version", "")) or _kruise_version(version)


def manager_run_by(deployment: ControllerDeployment, by_crds: Sequence[KruiseVersion] = ()) -> Manager:
    """`by_crds` are the versions that fit the cluster's CRDs, if those tell anything."""
    gates, tagged = _gates(deployment), tagged_version(deployment)
    excludes = deployment.flag_values("cloneset-scaling-exclude-preparing-delete")[-1:] == ["true"]
    manager = Manager(NEWEST_VERSION, gates or {}, gates is not None, excludes, are_gates_guessed=gates is None)
    stated = tagged or _labelled_release(deployment)
    if stated and stated < OLDEST_VERSION:
        why = f"kruise-manager is version {format_version(stated)}, which is too old to be supported"
        # Its gates have other defaults, too.
        return replace(
            manager,
            version=OLDEST_VERSION,
            is_inspected=False,
            are_gates_guessed=True,
            unknown_version=UnknownVersion((OLDEST_VERSION,), why),
        )
    if tagged:
        return manager.as_version(tagged)
    # A label may have been left behind by an upgrade, so it does not overrule the CRDs.
    possible = [stated] if stated and (stated in by_crds or not by_crds) else [*filter(None, [stated]), *by_crds]
    oldest = oldest_version_with(manager.gates)
    fitting = [each for each in VERSIONS if each >= oldest] or [oldest]
    possible = [each for each in possible if each >= oldest] or fitting
    return manager.one_of(possible, "its image has no version tag")


def _kruise_version(version: str) -> KruiseVersion | None:
    """A tag such as `latest` or `2025.03` tells nothing."""
    kruise_version = version_in(version)
    return kruise_version if kruise_version and kruise_version[0] <= NEWEST_VERSION[0] else None
