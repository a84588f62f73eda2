"""One workload's failed steps and their backoff, which the planner is told as its `Memory`."""

from dataclasses import dataclass

from kubectl_kruise.controller.writing.execution import ExecutionResult, Failure
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.planner.context import Memory, Tally

_FIRST_DELAY = 0.5
_LONGEST_DELAY = 60.0
_FORGET_FAILURE_AFTER = 300.0
_FORGET_TALLY_AFTER = 1800.0
# A hiccup is tried again at once this often before it is reported.
_FREE_RETRIES = 3


@dataclass(frozen=True, slots=True)
class Backoff:
    error: KubeError
    attempts: int
    retry_at: float


class Backoffs:
    def __init__(self, *, retries: bool) -> None:
        self._retries = retries
        self._by_subject: dict[str, Backoff] = {}
        self._tallies: dict[str, Tally] = {}

    def record(self, outcome: ExecutionResult, now: float) -> list[Failure]:
        """Returns the failures whose steps now back off."""
        for step in outcome.completed:
            self._by_subject.pop(step.subject, None)
            if step.tally:
                earlier = self._tallies.get(step.tally)
                self._tallies[step.tally] = Tally(earlier.count + 1 if earlier else 1, now)
        failures = {failure.step.subject: failure for failure in outcome.failures}
        return [failure for failure in failures.values() if self._back_off(failure, now)]

    def _back_off(self, failure: Failure, now: float) -> bool:
        subject, error = failure.step.subject, failure.error
        earlier = self._by_subject.get(subject)
        attempts = earlier.attempts + 1 if earlier else 1
        counted = attempts - _FREE_RETRIES if failure.is_hiccup else attempts
        delay = min(_FIRST_DELAY * 2 ** min(counted - 1, 16), _LONGEST_DELAY) if self._retries else float("inf")
        self._by_subject[subject] = Backoff(error, attempts, now + delay if counted > 0 else now)
        return counted > 0

    def active(self, now: float) -> dict[str, Backoff]:
        return {subject: backoff for subject, backoff in self._by_subject.items() if now < backoff.retry_at}

    def memory(self, now: float) -> Memory:
        recent, lately = now - _FORGET_FAILURE_AFTER, now - _FORGET_TALLY_AFTER
        self._by_subject = {subject: each for subject, each in self._by_subject.items() if each.retry_at > recent}
        self._tallies = {key: tally for key, tally in self._tallies.items() if tally.last_at > lately}
        return Memory({subject: each.error.message for subject, each in self.active(now).items()}, dict(self._tallies))
