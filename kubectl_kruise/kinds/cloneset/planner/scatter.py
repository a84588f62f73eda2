"""Spreads the pods that carry a label evenly over a rollout, so that they are not all down at once."""

import math
import struct
from collections.abc import Sequence

from kubectl_kruise.model.pod import Pod

Term = tuple[str, str]


def scatter(candidates: list[Pod], everyone: list[Pod], terms: Sequence[Term]) -> list[Pod]:
    carriers = {term: _carriers(candidates, term) for term in terms}
    for term in sorted(terms, key=lambda term: -carriers[term]):
        candidates = _interleaved(candidates, everyone, term)
    return candidates


def _carries(pod: Pod, term: Term) -> bool:
    return pod.labels.get(term[0], "") == term[1]


def _carriers(pods: list[Pod], term: Term) -> int:
    return sum(_carries(pod, term) for pod in pods)


def _interleaved(candidates: list[Pod], everyone: list[Pod], term: Term) -> list[Pod]:
    hits = [pod for pod in candidates if _carries(pod, term)]
    misses = [pod for pod in candidates if not _carries(pod, term)]
    if len(hits) < 2 or len(misses) < 2:
        return candidates
    # One hit closes the order, so that the gaps between hits are as wide as they can be.
    last_hit = hits.pop()
    all_hits = _carriers(everyone, term) - 1
    all_misses = len(everyone) - all_hits - 1
    if _single(all_misses / all_hits) >= _single(len(misses) / len(hits)):
        rounds, hits_each, misses_each = _rhythm(len(hits), len(misses))
        lead = 0
    else:
        # Part of the way through, keep the rhythm of the whole rollout: the misses that are owed come first.
        _, hits_each, misses_each = _rhythm(all_hits, all_misses)
        rounds = min(len(hits) // hits_each, len(misses) // misses_each)
        lead = len(misses) - rounds * misses_each
    order, misses = misses[:lead], misses[lead:]
    for turn in range(rounds):
        order += hits[turn * hits_each : (turn + 1) * hits_each] + misses[turn * misses_each : (turn + 1) * misses_each]
    return [*order, *hits[rounds * hits_each :], *misses[rounds * misses_each :], last_hit]


def _rhythm(hits: int, misses: int) -> tuple[int, int, int]:
    """The number of rounds, and the hits and the misses in each."""
    rounds = min(hits, misses)
    return rounds, math.floor(hits / rounds + 0.5), math.floor(misses / rounds + 0.5)


def _single(number: float) -> float:
    # The manager compares these ratios in single precision.
    return float(struct.unpack("f", struct.pack("f", number))[0])
