"""The template that `release start` is to release: the workload's own with other images, or a manifest's."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import merge_diff
from kubectl_kruise.common.text import some_of
from kubectl_kruise.formats.dump.masks import holds_masks
from kubectl_kruise.formats.manifests import objects_in, source_name
from kubectl_kruise.kinds.batchrelease.planner.driver import would_change
from kubectl_kruise.kinds.batchrelease.planner.orders import with_template
from kubectl_kruise.kube.client import Client
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import Json


def with_images(workload: Managed, assignments: Sequence[str]) -> Json:
    template = Fields(deepcopy(workload.spec.get("template")), "spec.template")
    pod = template.section("spec")
    containers = {each.text("name"): each.raw for key in ("initContainers", "containers") for each in pod.sections(key)}
    for assignment in assignments:
        name, _, image = assignment.partition("=")
        if not (name and image) or image.split() != [image]:
            raise UserError(f"--image: {assignment!r} is not CONTAINER=IMAGE")
        if name not in containers and name != "*":
            raise UserError(f"{workload} has no container {name!r}", remedy=f"it has {some_of([*containers], 10)}")
        for container in containers.values() if name == "*" else [containers[name]]:
            container["image"] = image
    return template.raw


def template_from(
    documents: list[Any], path: str, workload: Managed, client: Client, warn: Callable[[str], None]
) -> Json:
    """As the server would store it, with its defaults, so that it can be compared with what the pods run."""
    source = source_name(path)
    wanted = Identity.of(workload)
    found = [each for each in objects_in(documents, source) if Identity.in_manifest(each, workload.namespace) == wanted]
    if len(found) != 1:
        message = f"{source} holds {len(found) or 'no'} manifests of {workload} in namespace {workload.namespace}"
        raise UserError(message, remedy="give a file with exactly one")
    try:
        spec = Fields(found[0].get("spec"), "spec")
        template = spec.section("template").raw
    except UserError as error:
        raise UserError(f"{source}: {error.message}") from error
    if not template:
        raise UserError(f"{source}: {workload} has no spec.template")
    if holds_masks(template):
        raise UserError(f"{source} is a dump with masked values", remedy="give the manifest itself")
    ignored = [key for key, value in spec.raw.items() if key != "template" and _differs(workload.spec.get(key), value)]
    if ignored:
        warn(f"only spec.template is released, so {some_of([f'spec.{key}' for key in ignored])} stays as it is")
    patch = merge_diff(workload.raw, with_template(workload, template).raw)
    stored: Json = client.patch(workload.served, workload.namespace, workload.name, patch, dry_run=True)["spec"]
    return dict(stored["template"])


def _differs(live: object, given: object) -> bool:
    # The server adds defaults to the items of a list, which a manifest need not spell out.
    if isinstance(live, list) and isinstance(given, list) and len(live) == len(given):
        return any(map(_differs, live, given))
    return would_change(live, given)
