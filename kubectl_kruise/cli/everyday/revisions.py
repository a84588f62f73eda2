"""Finds the revisions that `rollout history` and `rollout undo` choose from."""

from kubectl_kruise.cli.everyday.objects import Objects, known_resource
from kubectl_kruise.kinds.sidecarset import revisions as sidecars
from kubectl_kruise.kinds.sidecarset.view import OF_ANY_SIDECARSET, SidecarSet
from kubectl_kruise.model.resources import REVISIONS, SIDECARSETS, Json
from kubectl_kruise.model.revision import Revision


def revisions_by_number(objects: Objects, owner: Json) -> dict[int, Revision]:
    if known_resource(owner) != SIDECARSETS:
        return {each.number: each for each in map(Revision, objects.controlled_by(owner, REVISIONS))}
    found = objects.reader.every(Revision, None, selector=str(OF_ANY_SIDECARSET))
    return {each.number: each for each in sidecars.revisions_of(SidecarSet(owner), found)}
