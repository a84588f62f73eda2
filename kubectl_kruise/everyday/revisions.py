"""Finds the revisions that `rollout history` and `rollout undo` choose from."""

from kubectl_kruise.kinds.sidecarset import revisions as sidecars
from kubectl_kruise.kinds.sidecarset.view import OF_ANY_SIDECARSET, SidecarSet
from kubectl_kruise.model.resources import SIDECARSETS, Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.source.members import controlled_by
from kubectl_kruise.source.reader import Reader


def revisions_by_number(reader: Reader, owner: Json) -> dict[int, Revision]:
    if reader.kinds.resource_of(owner) != SIDECARSETS:
        return {each.number: each for each in controlled_by(reader, owner, Revision)}
    found = reader.every(Revision, None, selector=str(OF_ANY_SIDECARSET))
    return {each.number: each for each in sidecars.revisions_of(SidecarSet(owner), found)}
