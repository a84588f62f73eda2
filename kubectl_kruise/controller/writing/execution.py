"""Carries out one plan, and reports what the server is now known to hold."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

from kubectl_kruise.controller.election.leadership import NotTheWriter
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.controller.writing.quota import QuotaRoom
from kubectl_kruise.controller.writing.writes import is_gone, send
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import (
    AlreadyExists,
    Conflict,
    Forbidden,
    Invalid,
    KubeError,
    NotFound,
    Unauthorized,
    UnknownOutcome,
    Unreachable,
    WebhookUnreachable,
)
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action, Step, Verb
from kubectl_kruise.planner.plan import Plan


@dataclass(frozen=True, slots=True)
class Failure:
    step: Step
    error: KubeError
    # The server did not refuse the write as such, so the same write may well succeed.
    is_hiccup: bool = False


@dataclass(slots=True)
class ExecutionResult:
    seen: list[Object] = field(default_factory=list)
    gone: list[Object] = field(default_factory=list)
    completed: list[Step] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    # A write may have landed unseen, so the cache cannot be trusted until it has been read again.
    is_in_doubt: bool = False
    is_namespace_terminating: bool = False


class _Outdated(Exception):
    """The object has changed since the plan was made, or the run is ending. That is no failure of the write."""


class _Hiccup(Exception):
    def __init__(self, error: KubeError) -> None:
        self.error = error


def _creations(step: Step, view: type[Object]) -> list[Action]:
    return [action for action in step.actions if action.verb is Verb.CREATE and isinstance(action.target, view)]


class Execution:
    def __init__(self, plan: Plan, client: Client, workers: Workers, journal: Journal, quota_room: QuotaRoom) -> None:
        self.plan = plan
        self._client = client
        self._workers = workers
        self._journal = journal
        self._quota_room = quota_room
        self._creates_pvcs = any(_creations(step, PVC) for step in plan.steps)
        self._outcome = ExecutionResult()
        self._is_cancelled = False
        self._failed_subjects: set[str] = set()
        # An error that every further write would meet too, perhaps after a long timeout each.
        self._outage: KubeError | None = None
        # By UID: the version that our own guarded write gave an object, which the next guard in this plan rests on.
        self._versions: dict[str, str] = {}
        self._dry_run_lock = threading.Lock()
        self._has_passed_dry_run = False
        self._deletion_lock = threading.Lock()
        self._may_delete_side_by_side = not plan.workload.spec.get("volumeClaimTemplates")

    def cancel(self) -> None:
        """Start no further step. One that has begun is finished, so that no pod is left half updated."""
        self._is_cancelled = True

    def run(self) -> ExecutionResult:
        if all(self._run_step(step) for step in self.plan.first):
            self._run_side_by_side(self.plan.steps)
            if self.plan.status and not self._outcome.is_in_doubt:
                self._outage = None
                self._run_step(self.plan.status)
        return self._outcome

    def _run_side_by_side(self, steps: Sequence[Step]) -> None:
        if len(steps) == 1:
            self._run_step(steps[0])
            return
        # Of steps that share a subject one goes ahead, so that a quota or a policy refuses one request, not hundreds.
        sizes = Counter(step.subject for step in steps)
        scouts = {step.subject: step for step in reversed(steps) if sizes[step.subject] > 1}
        pending = [self._workers.submit(partial(self._run_step, step)) for step in steps if step.subject not in scouts]
        for scout in scouts.values():
            if self._run_step(scout):
                followers = (step for step in steps if step.subject == scout.subject and step is not scout)
                pending += [self._workers.submit(partial(self._run_step, step)) for step in followers]
        for future in pending:
            future.result()

    def _run_step(self, step: Step) -> bool:
        if self._is_cancelled or step.subject in self._failed_subjects or not self._journal.is_intact():
            return False
        if self._outage:
            return self._fail(Failure(step, self._outage, isinstance(self._outage, Unreachable)))
        try:
            with self._admitted(step):
                for action in step.actions:
                    with self._seen_deletion() if action.verb is Verb.DELETE else nullcontext():
                        self._write(action)
                        self._journal.done(self.plan.workload, action)
        except _Outdated:
            return False
        except NotTheWriter:
            self.cancel()
            return False
        except _Hiccup as hiccup:
            return self._fail(Failure(step, hiccup.error, is_hiccup=True))
        except KubeError as error:
            if isinstance(error, Forbidden) and error.is_namespace_terminating:
                return self._give_up_on_namespace(step, error)
            if isinstance(error, (WebhookUnreachable, Unreachable, Unauthorized)):
                self._outage = error
            return self._fail(Failure(step, error, isinstance(error, Unreachable)))
        self._outcome.completed.append(step)
        return True

    @contextmanager
    def _seen_deletion(self) -> Iterator[None]:
        """Where PVCs are at stake the first goes alone: only writing its line shows that the record can be written."""
        with self._deletion_lock:
            if not self._journal.is_intact():
                raise _Outdated
            if not self._may_delete_side_by_side:
                self._may_delete_side_by_side = True
                yield
                return
        yield

    def _give_up_on_namespace(self, step: Step, error: Forbidden) -> bool:
        self._outcome.is_namespace_terminating = True
        if self.plan.workload.is_being_finalized:
            # It goes on being planned, so this step must back off.
            return self._fail(Failure(step, error))
        self.cancel()
        return False

    def _admitted(self, step: Step) -> AbstractContextManager[None]:
        """A PVC comes before its pod, so it is created only once the pod is known to be admitted."""
        pods = _creations(step, Pod) if self._creates_pvcs else []
        if not pods:
            return nullcontext()
        pvcs = [PVC(action.target.raw) for action in _creations(step, PVC)]
        return self._quota_room.reserved(partial(self._admit, step, pods[0]), pvcs)

    def _admit(self, step: Step, creation: Action) -> Pod:
        """The pod as admission would store it. One that gets no PVC needs no dry run, but takes room all the same."""
        pvcs, planned = _creations(step, PVC), Pod(creation.target.raw)
        if self._is_cancelled:
            raise _Outdated
        try:
            for later in pvcs[1:]:
                self._try_dry_run(later)
            return Pod(self._try_dry_run(creation)) if pvcs else planned
        except AlreadyExists:
            # The write itself finds out what is there.
            return planned
        except (UnknownOutcome, Conflict) as error:
            raise _Hiccup(error) from error
        except KubeError as error:
            # A webhook may look a pod's PVCs up, and can then judge it only once they exist.
            if "not found" in error.message and any(each.target.name in error.message for each in pvcs):
                return planned
            raise

    def _fail(self, failure: Failure) -> bool:
        self._failed_subjects.add(failure.step.subject)
        self._outcome.failures.append(failure)
        return False

    def _write(self, action: Action, *, is_repeat: bool = False) -> None:
        target = action.target
        guard = self._versions.get(target.uid, target.resource_version) if action.is_guarded else None
        try:
            if action.dry_run_first:
                self._try_dry_run(action.dry_run_first)
            reply = send(self._client, action, guard)
        except UnknownOutcome as error:
            self._recover(action, error, is_repeat=is_repeat)
        except (Conflict, NotFound, Invalid) as error:
            self._explain(action, error, is_repeat=is_repeat)
        else:
            if action.verb is Verb.DELETE and is_gone(reply):
                self._outcome.gone.append(target)
            else:
                written = type(target)(target.trim(reply))
                if action.verb is Verb.PATCH and written.resource_version == target.resource_version:
                    # It would be planned again at once, forever.
                    message = f"the server dropped a change to {target} ({action.reason})"
                    raise KubeError(message, remedy="check its CRD, any mutating webhooks, and --kruise-version")
                self._outcome.seen.append(written)
                if guard:
                    self._versions[target.uid] = written.resource_version

    def _try_dry_run(self, action: Action) -> Json:
        """Admission may take one pod and refuse the next. The first goes alone, in case a webhook hangs for all."""
        with nullcontext() if self._has_passed_dry_run else self._dry_run_lock:
            if self._outage:
                raise self._outage
            try:
                reply = send(self._client, action, None, dry_run=True)
            except WebhookUnreachable as error:
                self._outage = error
                raise
            self._has_passed_dry_run = True
        return reply

    def _recover(self, action: Action, error: UnknownOutcome, *, is_repeat: bool) -> None:
        """Find out what became of a write that got no answer. Returns if it is known to have landed."""
        found = self._look_up(action, error)
        if action.verb is Verb.CREATE and found and found.controller_uid == action.target.controller_uid:
            return
        if action.verb is Verb.DELETE and (found is None or found.uid != action.target.uid or found.is_deleting):
            return
        if action.verb is Verb.CREATE and found is None and not is_repeat:
            # The request may yet land. Under the same name only one of the two can; a new plan might pick another.
            self._write(action, is_repeat=True)
            return
        self._outcome.is_in_doubt |= action.verb is Verb.CREATE
        raise _Hiccup(error)

    def _explain(self, action: Action, error: KubeError, *, is_repeat: bool) -> None:
        """Tell a stale plan from a write that the server will never take. Returns if our earlier try has landed."""
        target = action.target
        found = self._look_up(action, error)
        if action.verb is Verb.CREATE and found and is_repeat:
            return
        if isinstance(error, Invalid):
            is_outdated = action.verb is not Verb.CREATE and (found is None or found.uid != target.uid)
        else:
            is_outdated = (found.resource_version if found else "") != target.resource_version
        if is_outdated:
            raise _Outdated
        raise _Hiccup(error) if isinstance(error, Conflict) else error

    def _look_up(self, action: Action, cause: KubeError) -> Object | None:
        target = action.target
        try:
            raw = self._client.get(action.resource, target.namespace, target.name, needs_proof=True)
        except KubeError as error:
            self._outcome.is_in_doubt = True
            self._outage = error if isinstance(error, Unreachable) else self._outage
            raise _Hiccup(cause) from error
        found = type(target)(target.trim(raw)) if raw else None
        if target.uid and (found is None or found.uid != target.uid):
            self._outcome.gone.append(target)
        if found:
            self._outcome.seen.append(found)
        return found
