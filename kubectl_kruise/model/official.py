"""The official controllers, and what their Deployments tell of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from kubectl_kruise.model.manager import (
    NEWEST_RELEASE,
    OLDEST_RELEASE,
    RELEASES,
    Manager,
    Release,
    UnknownRelease,
    format_release,
    oldest_release_with,
    parse_gates,
    release_in,
)
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import DEPLOYMENTS, Json


class Official(NamedTuple):
    """A controller's names in a default install."""

    name: str
    deployment: str
    namespace: str
    lease: str

    def lease_under(self, deployment: "ControllerDeployment | None") -> tuple[str, str]:
        """The namespace and name of the Lease that its leader holds, when it runs from this Deployment."""
        if deployment is None:
            return self.namespace, self.lease
        namespaces = deployment.namespace, *deployment.flag_values("leader-election-namespace")
        names = self.lease, *deployment.flag_values("leader-election-id")
        return namespaces[-1], names[-1]


KRUISE_MANAGER = Official("kruise-manager", "kruise-controller-manager", "kruise-system", "kruise-manager")
KRUISE_DAEMON = "kruise-daemon"
KRUISE_ROLLOUT = Official("kruise-rollout", "kruise-rollout-controller-manager", "kruise-rollout", "71ddec2c.kruise.io")


class ControllerDeployment(Object):
    resource = DEPLOYMENTS

    @property
    def _container(self) -> Json:
        containers: list[Json] = ((self.spec.get("template") or {}).get("spec") or {}).get("containers") or [{}]
        return next((each for each in containers if each.get("name") == "manager"), containers[0])

    def flag_values(self, name: str) -> list[str]:
        """Every value given to one of its flags. A flag that stands alone is `true`."""
        words = [*(self._container.get("command") or ()), *(self._container.get("args") or ())]
        values = []
        for word, following in zip(words, [*words[1:], "-"], strict=False):
            flag, has_value, value = word.lstrip("-").partition("=")
            if word.startswith("-") and flag == name:
                values.append(value if has_value else "true" if following.startswith("-") else following)
        return values

    @property
    def gates(self) -> dict[str, bool] | None:
        """None if the flag cannot be read, as when its value comes from a variable."""
        with suppress(ValueError):
            return parse_gates(self.flag_values("feature-gates"))
        return None

    @property
    def tagged_release(self) -> Release | None:
        return _kruise_release(self._container.get("image", "").partition("@")[0].rpartition(":")[2])

    @property
    def labelled_release(self) -> Release | None:
        """The official chart sets no such label, but charts and tools that wrap it do."""
        labels = {**(((self.spec.get("template") or {}).get("metadata") or {}).get("labels") or {}), **self.labels}
        chart = labels.get("helm.sh/chart", "kruise-")
        name, _, version = chart.partition("-")
        # Another chart's versions are its own.
        if name not in ("kruise", "openkruise"):
            return None
        return _kruise_release(labels.get("app.kubernetes.io/version", "")) or _kruise_release(version)

    def as_manager(self, by_crds: Sequence[Release] = ()) -> Manager:
        """`by_crds` are the releases that fit the cluster's CRDs, if those tell anything."""
        excludes = self.flag_values("cloneset-scaling-exclude-preparing-delete")[-1:] == ["true"]
        manager = Manager(
            NEWEST_RELEASE, self.gates or {}, self.gates is not None, excludes, are_gates_guessed=self.gates is None
        )
        stated = self.tagged_release or self.labelled_release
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
        if self.tagged_release:
            return manager.as_release(self.tagged_release)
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
