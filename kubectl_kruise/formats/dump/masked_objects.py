"""Masks a dump's objects, and the hashes that were made of their masked values.

Such a hash would confirm a guess, and would no longer match what it stands beside. One that matched is made again
from the masks, and any other is scrambled, so the planner comes to the same conclusions.
"""

from collections.abc import Sequence
from contextlib import suppress

import orjson

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.hashes import revision_hash
from kubectl_kruise.formats.dump.masker import Masker
from kubectl_kruise.formats.dump.masks import Masks
from kubectl_kruise.formats.dump.rules import Rules
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION, annotation_fields
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import HASH_LABEL, PINNED_REVISION_ANNOTATION, Revision, template_digest
from kubectl_kruise.model.template import container_hashes
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.in_place.metadata_env import env_hash


def masked(objects: Sequence[Object], version: KruiseVersion, kinds: Registry) -> list[Json]:
    """Copies of the objects, in the same order."""
    rules = Rules(kinds)
    masker = _masker(objects, version, rules)
    copies = [masker.rewrite(each) for each in objects]
    for original, copy in zip(objects, copies, strict=True):
        if isinstance(original, Workload) and PINNED_REVISION_ANNOTATION in original.annotations:
            _pin_again(original, type(original)(copy), version)
        elif isinstance(original, Pod) and RUNTIME_ANNOTATION in original.annotations:
            copy["metadata"]["annotations"][RUNTIME_ANNOTATION] = _report(original, Pod(copy), masker.masks, version)
        if rehash := rules.of(type(original)).rehash:
            rehash(original, copy, masker)
    return copies


def _masker(objects: Sequence[Object], version: KruiseVersion, rules: Rules) -> Masker:
    """One under which no template hashes to a number beside a revision that did: those would count as unequal."""
    revisions = (each for each in objects if isinstance(each, Revision))
    owners = {each.controller_uid for each in revisions if each.labels.get(HASH_LABEL, "").isdigit()}
    at_risk = [each for each in objects if isinstance(each, Workload) and each.uid in owners]
    while True:
        masker = Masker(objects, rules)
        if not any(_becomes_a_number(each, masker, version) for each in at_risk):
            return masker


def _becomes_a_number(workload: Workload, masker: Masker, version: KruiseVersion) -> bool:
    with suppress(InvalidField):
        data = type(workload)(masker.rewrite(workload)).revision_data(version)
        return data != workload.revision_data(version) and revision_hash(data, workload.collision_count).isdigit()
    return False


def _pin_again(original: Workload, copy: Workload, version: KruiseVersion) -> None:
    name, _, digest = original.annotations[PINNED_REVISION_ANNOTATION].partition(" ")
    with suppress(InvalidField):
        before, after = (template_digest(each.revision_data(version)) for each in (original, copy))
        if digest == before:
            copy.metadata["annotations"][PINNED_REVISION_ANNOTATION] = f"{name} {after}"


def _report(original: Pod, copy: Pod, masks: Masks, version: KruiseVersion) -> str:
    """kruise-daemon's report on the pod's containers."""
    text = copy.annotations[RUNTIME_ANNOTATION]
    try:
        report = annotation_fields(copy.annotations, RUNTIME_ANNOTATION)
        if report is None:
            return text
        for entry in report.sections("containers"):
            renewed = _renewed_hashes(original, copy, entry.text("name"), version)
            hashes = entry.section("hashes")
            for key in hashes.raw:
                number = hashes.count(key, maximum=2**64)
                hashes.raw[key] = renewed[number] if number in renewed else masks.of_number(number)
    except InvalidField:
        # It could not be read before, and a mask cannot be read either.
        return masks.of(text)
    return orjson.dumps(report.raw).decode()


def _renewed_hashes(original: Pod, copy: Pod, name: str, version: KruiseVersion) -> dict[int, int]:
    renewed = {0: 0}
    for before, after in zip(original.containers, copy.containers, strict=True):
        if before["name"] == name:
            old, new = container_hashes(before, version), container_hashes(after, version)
            # Only one of a container's hashes covers its env.
            renewed |= {number: number for number in old & new} | dict(zip(old - new, new - old, strict=False))
            renewed[env_hash(original, before)] = env_hash(copy, after)
    return renewed
