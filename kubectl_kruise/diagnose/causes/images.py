"""Why a container does not have its image."""

import re

from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.causes.record import ContainerRecord
from kubectl_kruise.model.images import qualified

_ANSWERS = (
    (Reason.IMAGE_UNAUTHORIZED, "not authorized", r"unauthorized|denied|authoriz\w+ failed|forbidden|auth credentials"),
    (Reason.IMAGE_NOT_FOUND, "not found", r"not ?found|manifest unknown|name unknown|no match for platform"),
    (
        Reason.REGISTRY_UNAVAILABLE,
        "the registry does not serve it now",
        r"too ?many ?requests|rate limit|qps exceeded|timeout|deadline exceeded|connection re|no such host|x509"
        r"|unreachable|service unavailable|bad gateway",
    ),
)


def pull_failure(record: ContainerRecord) -> PodCause | None:
    """A kubelet cycles through ErrImagePull, ImagePullBackOff and, after an in-place update, CrashLoopBackOff."""
    failed, pulled = record.latest("Failed", saying="pull"), record.latest("Pulled")
    has_failed = failed and not (pulled and pulled.last_seen_at >= failed.last_seen_at)
    word = record.waiting_reason
    if "Image" not in word and not (has_failed and record.is_from_before_update):
        return None
    subject, predicate = f"image/{qualified(record.image)}", f"cannot pull {record.image}"
    if word == "InvalidImageName":
        return record.cause(Reason.IMAGE_NOT_FOUND, f"{predicate} ({word})", subject=subject)
    # The back-off's own message may lack the registry's answer, which an event still has.
    told = record.latest("Failed", saying="failed to pull")
    for said in (record.waiting_message, told.message if told else ""):
        # Quoted text is the image or a URL, and may hold any word.
        words = re.sub(r'"[^"]*"', "", said).lower()
        for reason, answer, pattern in _ANSWERS:
            if re.search(pattern, words):
                return record.cause(reason, f"{predicate}: {answer}", subject=subject, said=said)
    shown = f" ({word})" if "Image" in word else ""
    return record.cause(Reason.PULL_FAILED, predicate + shown, subject=subject, said=told.message if told else "")


def pull_under_way(record: ContainerRecord) -> PodCause | None:
    pulling, ended = record.latest("Pulling"), record.latest("Pulled", "Created", "Started")
    if pulling is None or (ended and ended.last_seen_at >= pulling.last_seen_at):
        return None
    return record.cause(Reason.PULLING, f"is still pulling {record.image}", subject=f"image/{qualified(record.image)}")
