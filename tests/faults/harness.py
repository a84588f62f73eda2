"""Plays a scenario undisturbed, then again for each fault at each of its writes, and compares."""

import signal
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

from kubectl_kruise.model.lease import OWN_LEASE
from kubectl_kruise.model.resources import LEASES
from tests.faults.end_state import end_state
from tests.faults.faults import WATCH_FAULTS, WRITE_FAULTS, Fault, Write, sort_of, writes_in
from tests.faults.observer import History
from tests.faults.scenario import Scenario
from tests.faults.stage import Stage
from tests.support.launcher import Launched
from tests.support.proxy import DropReply, FaultProxy
from tests.support.waiting import eventually

_TRIES = 3


class Case(NamedTuple):
    scenario: Scenario
    fault: Fault | None = None
    write: Write | None = None

    def __str__(self):
        return f"{self.scenario.name}: {f'{self.fault.name} at {self.write}' if self.fault else 'undisturbed'}"


@dataclass
class Result:
    case: Case
    # False if this run never made that write: how often a status is written depends on timing.
    has_struck: bool = False
    writes: list = field(default_factory=list)
    has_watches: bool = False
    end_state: list = field(default_factory=list)
    pods_created: int = 0
    violations: list = field(default_factory=list)
    log: str = ""

    def cases(self):
        """Of an undisturbed run: each write fault at each write, and each watch fault early, midway and late."""
        work = [write for write in self.writes if not (write.is_housekeeping or write.depends_on_timing)]
        moments = dict.fromkeys((work[0], work[len(work) // 2], work[-1])) if self.has_watches else ()
        return [
            Case(self.case.scenario, fault, write)
            for faults, writes in ((WRITE_FAULTS, self.writes), (WATCH_FAULTS, moments))
            for write in writes
            for fault in faults
        ]

    def complaints(self, undisturbed):
        found = list(self.violations)
        if not self.end_state:
            return found
        if self.pods_created > undisturbed.pods_created:
            found.append(f"pod created twice: {self.pods_created} in place of {undisturbed.pods_created}")
        ours, theirs = Counter(self.end_state), Counter(undisturbed.end_state)
        found += [f"the end state has in excess: {line}" for line in ours - theirs]
        return found + [f"the end state lacks: {line}" for line in theirs - ours]


class Harness:
    """Thread-safe: each case has a namespace, a proxy and processes of its own."""

    def __init__(self, sandbox, client, observer, directory):
        self._surroundings = sandbox, client, observer, directory

    def strike(self, case):
        """Play it again if the run passed, but never came to that write."""
        for _ in range(_TRIES):
            result = self.play(case)
            if result.has_struck or result.violations:
                break
        return result

    def play(self, case, alter=None):
        """`alter` patches the product, in the process that meets the fault."""
        result, scenario = Result(case), case.scenario
        with Stage(scenario, *self._surroundings) as stage:
            try:
                scenario.set_up(stage)
                before = {item["metadata"]["uid"] for item in stage.everything()}
                since = int(stage.client.list(scenario.resources[0], stage.namespace).resource_version)
                scenario.change(stage)
                stage.log.write_text("")
                _run_to_the_end(stage, result, alter)
                objects, events = stage.outcome()
                history = History(scenario, events, since)
                result.violations, result.pods_created = history.violations, history.pods_created
                result.end_state = end_state(objects, stage.namespace, before)
            except (AssertionError, pytest.fail.Exception) as failure:
                result.violations.append(str(failure))
            result.log = stage.log.read_text()
        return result


def _run_to_the_end(stage, result, alter):
    status = _Attempt(stage, result, alter).run()
    if status == -signal.SIGKILL:
        # As an operator would, who knows that the holder is dead and does not want to wait.
        if stage.client.get(LEASES, stage.namespace, OWN_LEASE):
            stage.patch(LEASES, OWN_LEASE, {"spec": {"holderIdentity": ""}})
        status = _Attempt(stage, Result(Case(stage.scenario)), alter).run()
    elif status == 1 and result.has_struck and stage.scenario.may_give_up:
        status = _Attempt(stage, Result(Case(stage.scenario)), alter).run()
    assert status == 0, f"the command exited {status}"
    assert "Traceback" not in stage.log.read_text(), "the command printed a traceback"


class _Attempt:
    """One run of the command, behind a proxy."""

    def __init__(self, stage, result, alter):
        self._stage, self._result, self._alter = stage, result, alter
        self._counts = Counter()
        self._process = None
        self._is_dead = False

    def run(self):
        stage, fault = self._stage, self._result.case.fault
        with FaultProxy(stage.kubeconfig, stage.directory / "proxied") as self._proxy:
            self._proxy.rule = self._rule
            line = f"{stage.scenario.command} {fault.flags if fault else ''}"
            self._process = Launched(line, self._proxy.kubeconfig, stage.log, self._alter)
            try:
                status = stage.wait_for(self._process)
            finally:
                self._kill()
            # The Lease is about to be freed early, so what the wait for it would have let land must land now.
            eventually(lambda: all(request.is_over for request in self._proxy.writes))
        self._result.writes = writes_in(self._proxy.writes)
        self._result.has_watches = any(request.is_watch for request in self._proxy.requests)
        return status

    def _rule(self, request):
        if self._is_dead:
            return DropReply(applied=False)
        if not request.is_write:
            return None
        if meddler := self._stage.scenario.meddler:
            meddler(self._stage, request)
        sort, case = sort_of(request), self._result.case
        self._counts[sort] += 1
        if case.write != (sort, self._counts[sort]):
            return None
        self._result.has_struck = True
        return case.fault.strike(self._proxy, self._kill)

    def _kill(self):
        eventually(lambda: self._process).kill()
        self._is_dead = True
