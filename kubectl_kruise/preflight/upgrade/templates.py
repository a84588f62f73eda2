"""What one version refuses in a pod template and another accepts: each checks by its own version of Kubernetes."""

from collections.abc import Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template import canonical_template

_ONLY_FOR_RUNNING = ("livenessProbe", "readinessProbe", "startupProbe", "lifecycle")
_DEFAULT_GRACE_SECONDS = 30


def template_refusals(template: Json, version: KruiseVersion, path: str = "spec.template") -> Iterator[InvalidField]:
    # What this version does not know is not in the canonical form, so most rules need not ask for the version.
    spec = canonical_template(template, version, path)["spec"]
    for group in ("initContainers", "containers"):
        for index, container in enumerate(spec.get(group) or ()):
            place = f"{path}.spec.{group}[{index}]"
            if group == "initContainers":
                yield from _init_refusals(container, place)
            elif "restartPolicy" in container:
                yield InvalidField(f"{place}.restartPolicy", "is only for init containers")
            yield from _hook_refusals(container, spec, place)
            is_unmasked = container.get("securityContext", {}).get("procMount") == "Unmasked"
            if is_unmasked and version >= (1, 8) and spec.get("hostUsers", True):
                yield InvalidField(f"{place}.securityContext.procMount", "Unmasked needs hostUsers: false")
    for index, claim in enumerate(spec.get("resourceClaims", ())):
        if not claim.get("source", claim).keys() - {"name"}:
            problem = "names no claim: the names are under `source` up to Kruise 1.8, and beside `name` from 1.9"
            yield InvalidField(f"{path}.spec.resourceClaims[{index}]", problem)


def _init_refusals(container: Json, place: str) -> Iterator[InvalidField]:
    if container.get("restartPolicy", "Always") != "Always":
        yield InvalidField(f"{place}.restartPolicy", "must be Always")
    if "resizePolicy" in container:
        yield InvalidField(f"{place}.resizePolicy", "is not for init containers")
    if "restartPolicy" not in container:
        for field in filter(container.__contains__, _ONLY_FOR_RUNNING):
            yield InvalidField(f"{place}.{field}", "needs restartPolicy: Always, which Kruise knows from 1.7")


def _hook_refusals(container: Json, spec: Json, place: str) -> Iterator[InvalidField]:
    grace = spec.get("terminationGracePeriodSeconds", _DEFAULT_GRACE_SECONDS)
    for name, hook in container.get("lifecycle", {}).items():
        if not hook:
            yield InvalidField(f"{place}.lifecycle.{name}", "has no action; Kruise knows `sleep` from 1.8")
        elif "sleep" in hook and not 0 < hook["sleep"]["seconds"] <= grace:
            yield InvalidField(f"{place}.lifecycle.{name}.sleep", f"must be 1 to {grace} seconds, the grace period")
