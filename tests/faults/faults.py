"""The faults, and the writes at which they strike."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tests.support.proxy import Answer, DropReply, Hang, Pass

_DELAY_SECONDS = 2
_DROPPED_EVENTS = 4


class Write(NamedTuple):
    """The Nth write of a sort. Steps run side by side, so the Nth of all writes would differ from run to run."""

    sort: str
    number: int

    @property
    def is_housekeeping(self):
        return self.sort.endswith(("Lease", "events"))

    @property
    def depends_on_timing(self):
        """Changes that come close together share one status or one Event, so a run may have fewer of these."""
        is_workload_status = self.sort.endswith(" status") and " pods " not in self.sort
        return self.number > 1 and (is_workload_status or self.sort == "POST events")

    def __str__(self):
        return f"{self.sort} #{self.number}"


def sort_of(request):
    plural, _, subresource = [*request.path.partition("/namespaces/")[2].split("/")[1:], "", ""][:3]
    if plural == "leases":
        spec = request.json["spec"]
        is_new = spec["acquireTime"] == spec["renewTime"]
        return f"{'release' if not spec['holderIdentity'] else 'take' if is_new else 'renew'} Lease"
    words = ("rehearse" if "dryRun" in request.query else "", request.method, plural, subresource)
    return " ".join(filter(None, words))


def writes_in(requests):
    """Those that the server took, and at least one of each sort that it refused. Renewals depend on time alone."""
    counts, found = Counter(), []
    for request in requests:
        sort = sort_of(request)
        if sort != "renew Lease" and (request.status in (200, 201, 202) or not counts[sort]):
            counts[sort] += 1
            found.append(Write(sort, counts[sort]))
    return found


@dataclass(frozen=True)
class Fault:
    name: str
    # Given the proxy and a function that kills the command, returns what the proxy does with the write.
    strike: Callable
    flags: str = ""


def _delay(proxy, kill):
    proxy.hold_events()
    threading.Timer(_DELAY_SECONDS, proxy.release_events).start()


def _drop(proxy, kill):
    count = itertools.count(1)
    proxy.event_rule = lambda request, event: next(count) > _DROPPED_EVENTS


def _expire(proxy, kill):
    """The write's own events fall into the gap."""
    proxy.hold_events()

    def expire():
        for watch in proxy.watches():
            watch.expire()
        proxy.release_events()

    return Pass(after=expire)


def _leave_half_open(proxy, kill):
    for watch in proxy.watches():
        watch.leave_half_open()


WRITE_FAULTS = [
    Fault("kill before", lambda proxy, kill: DropReply(before=kill, applied=False)),
    Fault("kill after", lambda proxy, kill: DropReply(after=kill)),
    Fault("reply dropped", lambda proxy, kill: DropReply()),
    Fault("409", lambda proxy, kill: Answer(409)),
    Fault("429", lambda proxy, kill: Answer(429, retry_after=1)),
    Fault("500", lambda proxy, kill: Answer(500)),
    Fault("timeout", lambda proxy, kill: Hang(), flags="--request-timeout=6s"),
]
WATCH_FAULTS = [
    Fault("events delayed", _delay),
    Fault("events dropped", _drop),
    Fault("watches expired", _expire),
    Fault("watches half open", _leave_half_open),
]
