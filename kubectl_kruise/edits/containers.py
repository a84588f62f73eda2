"""Edits to the containers of a pod template."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from fnmatch import fnmatchcase

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.edits.refusal import EditRefused
from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.quantity import canonical_quantity, parse_quantity
from kubectl_kruise.model.resources import Json

RESTART_VARIABLE = "RESTARTED_AT"
_VARIABLE_NAME = re.compile(r"[ -<>-~]+")


def containers_of(item: Json, key: str = "containers", pod_spec: str = "") -> list[Json]:
    path = f"{pod_spec or 'spec.template.spec'}.{key}"
    return _named_items(value_at(item, path), path)


def _named_items(value: object, path: str) -> list[Json]:
    items = value or []
    if not isinstance(items, list) or not all(isinstance(value_at(each, "name"), str) for each in items):
        raise InvalidField(path, "must be a list in which each item has a name")
    return items


def unknown_container(name: str, known: Sequence[Json]) -> UserError:
    names = ", ".join(each["name"] for each in known)
    return UserError(f'unable to find container named "{name}"', remedy=f"choose from {names}" if names else "")


def matching(item: Json, pattern: str) -> list[Json]:
    """The containers that a pattern with `*` selects. An init container is selected only by its exact name."""
    regular, initial = containers_of(item), containers_of(item, "initContainers")
    found = [each for each in regular if fnmatchcase(each["name"], pattern)]
    found += [each for each in initial if each["name"] == pattern]
    if not found:
        raise unknown_container(pattern, [*regular, *initial])
    return found


def _with_each(item: Json, pattern: str, change: Callable[[Json], None]) -> Json:
    edited = deepcopy(item)
    for container in matching(edited, pattern):
        change(container)
    return edited


def parse_images(pairs: Sequence[str]) -> dict[str, str]:
    images = {}
    for pair in pairs:
        name, _, image = pair.partition("=")
        if not name or image.split() != [image]:
            raise UserError(f'invalid image format: "{pair}"', remedy="write it as CONTAINER=IMAGE")
        images[name] = image
    if not images:
        raise UserError("at least one image update is required", remedy="add CONTAINER=IMAGE")
    if "*" in images and len(images) > 1:
        raise UserError("all containers are already specified by *, but saw more than one CONTAINER=IMAGE pair")
    return images


def with_images(item: Json, images: Mapping[str, str], pod_spec: str = "") -> tuple[Json, list[UserError]]:
    """Also a complaint for each name that no container has. The other pairs still apply."""
    edited = deepcopy(item)
    containers = [each for key in ("containers", "initContainers") for each in containers_of(edited, key, pod_spec)]
    for container in containers:
        if image := images.get(container["name"], images.get("*")):
            container["image"] = image
    known = {"*", *(each["name"] for each in containers)}
    return edited, [unknown_container(name, containers) for name in images if name not in known]


def parse_variables(words: Sequence[str]) -> tuple[list[Json], list[str]]:
    """The variables that `KEY=VALUE` sets, and the names that `KEY-` removes."""
    variables, removed = [], []
    for position, word in enumerate(words, 1):
        name, equals, value = word.partition("=")
        if not _VARIABLE_NAME.fullmatch(name) or not (equals or name.endswith("-")):
            # The word may be a secret that lost its key, so it is not quoted.
            raise UserError(f"environment change {position} is not valid", remedy="write KEY=VALUE, or KEY- to remove")
        if equals:
            variables.append({"name": name, "value": value} if value else {"name": name})
        else:
            removed.append(name[:-1])
    if both := sorted({each["name"] for each in variables}.intersection(removed)):
        raise UserError(f"{both[0]} is both set and removed", remedy="do one or the other")
    return variables, removed


def variables_from(source: Json, keys: Sequence[str]) -> list[Json]:
    """References to the keys of a ConfigMap or Secret: to all of them, if none is given."""
    name, present = source["metadata"]["name"], sorted(source.get("data") or ())
    if missing := [key for key in keys if key not in present]:
        raise UserError(f'{source["kind"].lower()}/{name} has no key "{missing[0]}"', remedy="check --keys")
    reference = "secretKeyRef" if source["kind"] == "Secret" else "configMapKeyRef"
    return [
        {"name": re.sub(r"[^A-Z0-9_]", "_", key.upper()), "valueFrom": {reference: {"name": name, "key": key}}}
        for key in present
        if key in keys or not keys
    ]


def variables_of(container: Json) -> list[Json]:
    return _named_items(container.get("env"), f"env of container {container['name']}")


def with_variables(
    item: Json, pattern: str, variables: Sequence[Json], removed: Sequence[str] = (), *, overwrite: bool = True
) -> Json:
    """A variable keeps its place, since a later one may refer to it. New ones go last."""
    wanted = {each["name"]: each for each in variables}

    def change(container: Json) -> None:
        present = variables_of(container)
        clashes = [each["name"] for each in present if wanted.get(each["name"], each) != each]
        if clashes and not overwrite:
            raise EditRefused(f"already has a value for {clashes[0]}, and --overwrite is false")
        names = {each["name"] for each in present}
        kept = [wanted.get(each["name"], each) for each in present if each["name"] not in removed]
        container["env"] = kept + [each for name, each in wanted.items() if name not in names]
        if not container["env"]:
            del container["env"]

    return _with_each(item, pattern, change)


def restarted(item: Json, now: str) -> Json:
    if not item["apiVersion"].startswith("apps/"):
        # Kruise would apply a new annotation in place, and restart nothing.
        return with_variables(item, "*", [{"name": RESTART_VARIABLE, "value": now}])
    if value_at(item, "spec.paused"):
        raise EditRefused("can't restart paused deployment (run rollout resume first)")
    path = "spec.template.metadata.annotations"
    return with_value(item, path, {**(value_at(item, path) or {}), "kubectl.kubernetes.io/restartedAt": now})


def parse_amounts(flag: str, text: str) -> dict[str, str]:
    if not text:
        return {}
    amounts = {}
    for pair in text.split(","):
        name, _, amount = pair.partition("=")
        try:
            if not name or parse_quantity(amount) < 0:
                raise ValueError(pair)
        except ValueError:
            raise UserError(f'{flag}: "{pair}" is not valid', remedy="write it like cpu=200m,memory=512Mi") from None
        amounts[name] = canonical_quantity(amount)
    return amounts


def with_resources(item: Json, pattern: str, amounts: Mapping[str, Mapping[str, str]]) -> Json:
    """`amounts` holds `limits` and `requests`, which are merged into those present."""

    def change(container: Json) -> None:
        for section, given in amounts.items():
            present = value_at(container, f"resources.{section}") or {}
            if not isinstance(present, dict):
                raise InvalidField(f"resources.{section} of container {container['name']}", "must be a map")
            if given:
                container.update(with_value(container, f"resources.{section}", {**present, **given}))

    return _with_each(item, pattern, change)


def with_service_account(item: Json, name: str) -> Json:
    return with_value(item, "spec.template.spec.serviceAccountName", name)
