"""Watches for an upstream controller. Its Lease is only ever read: holding it would stop every Kruise controller."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from kubectl_kruise.controller.election.blocker import Blocker
from kubectl_kruise.controller.election.stopwatch import Stopwatch
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.kube.watch import Broken, Changed, Deleted, Listed, Resumed, Watch, WatchEvent
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.upstream import DEAD_AFTER, ControllerDeployment, UpstreamController, has_ready_pods, is_hung
from kubectl_kruise.source.manager import find_deployment

ONE_WRITER = "two controllers must not write at once; 'status' and 'reconcile --dry-run' work beside it"
_ASSUME_FLAG = "--assume-no-manager"
# Short, since this bounds how long a dead connection could hide a returning controller.
_WATCH_WINDOW = 8
# Whoever holds or wants our Lease asks every second or two, so a longer silence means that we were suspended.
_LONGEST_SILENCE = 6.0


class UpstreamWatch:
    def __init__(
        self, client: Client, upstream: UpstreamController, on_turn: Callable[[], None], *, assumes_no_manager: bool
    ) -> None:
        self._client = client
        self._upstream = upstream
        self._on_turn = on_turn
        self._lock = threading.Lock()
        # By view and namespace: each object, and how long its present record has stood.
        self._seen: dict[tuple[type[Object], str], tuple[Object, Stopwatch]] = {}
        self._renewing: set[str] = set()
        self._errors: dict[type[Object], KubeError] = {}
        self._scopes: dict[type[Object], tuple[str | None, str]] = {}
        self._watches: list[Watch] = []
        # Counts the times that the watches were started, so that a last word from an old one is not believed.
        self._round = 0
        self._unconfirmed: set[type[Object]] = set()
        self._blindness: Blocker | None = None
        # Counts the times that it was found to object, so that what was read before can be told apart.
        self.leadership = 0

        deployment = None
        with suppress(Forbidden):
            deployment = find_deployment(client, upstream)
            self._follow(ControllerDeployment, upstream.deployment, deployment.namespace if deployment else "")
        namespace, name = upstream.lease_under(deployment)
        try:
            self._follow(Lease, name, namespace)
        except Forbidden as refusal:
            if not assumes_no_manager:
                message = f"cannot tell whether {upstream.name} is running: {refusal.message}"
                remedy = f"ask for get, list and watch on its Lease, or pass {_ASSUME_FLAG} if you know that it is not"
                self._blindness = Blocker(message, remedy, is_final=True)
        self._asked = Stopwatch()
        # Last, since any request above may fail, and nobody could then stop them.
        self._start_watches()

    def blocker(self) -> Blocker | None:
        with self._lock:
            asked, self._asked = self._asked, Stopwatch()
            if asked.elapsed > _LONGEST_SILENCE:
                # A controller may have come meanwhile, and the news be unread or lost with a dead connection.
                self._unconfirmed = set(self._scopes)
                self._start_watches()
            found = [self._blocker_from(item, stood) for item, stood in self._seen.values()]
            found += [
                Blocker(f"cannot see whether {self._upstream.name} is running: {each}")
                for each in self._errors.values()
            ]
            found += [Blocker("") for _ in self._unconfirmed]
        blocker = max(filter(None, [*found, self._blindness]), key=lambda each: each.is_final, default=None)
        self.leadership += blocker is not None
        return blocker

    def stop(self) -> None:
        for watch in self._watches:
            watch.stop()

    def _blocker_from(self, item: Object, stood: Stopwatch) -> Blocker | None:
        name, where = self._upstream.name, f"{item.namespace}/{item.name}"

        def running(proof: str) -> Blocker:
            return Blocker(f"{name} is running ({proof})", ONE_WRITER, is_final=True, is_from_controller=True)

        if isinstance(item, ControllerDeployment):
            return (self._hang_of(item) or running(f"Deployment {where} is ready")) if has_ready_pods(item) else None
        assert isinstance(item, Lease)
        now, is_recent = self._client.now(), stood.elapsed < item.duration
        if item.is_live(now) or (item.holder and is_recent and item.namespace in self._renewing):
            return running(f"Lease {where} is held by {item.holder}")
        # By this machine's clock, a Lease that is being renewed can look long dead.
        is_long_dead = self._client.has_server_time and now >= item.expires_at + DEAD_AFTER
        if item.holder and is_recent and not is_long_dead:
            return Blocker(f"the Lease of {name} has only just expired; it must stay unchanged for {item.duration}s")
        return None

    def _hang_of(self, deployment: ControllerDeployment) -> Blocker | None:
        namespace, name = self._upstream.lease_under(deployment)
        lease, stood = self._seen.get((Lease, namespace), (None, Stopwatch()))
        if not isinstance(lease, Lease) or self._blocker_from(lease, stood):
            return None
        if not is_hung(deployment, lease, self._client.now()):
            return None
        restart = f"kubectl rollout restart deployment/{deployment.name} -n {deployment.namespace}"
        return Blocker(
            f"{self._upstream.name} looks hung (Deployment {deployment.namespace}/{deployment.name} is ready, "
            f"but Lease {namespace}/{name} has expired), and may wake up and write",
            f"restart it with '{restart}', or scale it to 0 and try again",
            is_final=True,
            is_from_controller=True,
        )

    def _follow(self, view: type[Object], name: str, namespace: str) -> None:
        """Look in all namespaces, or failing that in the likeliest one."""
        only_it = f"metadata.name={name}"
        scope: str | None = None
        try:
            items = self._client.list(view.resource, scope, field_selector=only_it).items
        except Forbidden:
            scope = namespace or self._upstream.namespace
            items = self._client.list(view.resource, scope, field_selector=only_it).items
        for item in items:
            self._update(view(item))
        self._scopes[view] = scope, only_it

    def _start_watches(self) -> None:
        self.stop()
        self._round += 1
        self._errors.clear()
        self._watches = [
            Watch(
                self._client,
                view.resource,
                scope,
                partial(self._note, self._round, view),
                field_selector=only_it,
                window=_WATCH_WINDOW,
                lists_after_break=True,
            )
            for view, (scope, only_it) in self._scopes.items()
        ]
        for watch in self._watches:
            watch.start()

    def _note(self, of_round: int, view: type[Object], event: WatchEvent) -> None:
        with self._lock:
            if of_round != self._round:
                return
            self._unconfirmed.discard(view)
            match event:
                case Listed(items, _):
                    present = {item["metadata"]["namespace"] for item in items}
                    self._seen = {
                        key: seen for key, seen in self._seen.items() if key[0] is not view or key[1] in present
                    }
                    for item in items:
                        self._update(view(item))
                case Changed(item):
                    self._update(view(item))
                case Deleted(item):
                    self._seen.pop((view, item["metadata"]["namespace"]), None)
                # The Deployment is a second witness, and we can do without it.
                case Broken(error) if view is Lease:
                    self._errors[view] = error
                case Resumed():
                    self._errors.pop(view, None)
        self._on_turn()

    def _update(self, item: Object) -> None:
        key = type(item), item.namespace
        earlier, stood = self._seen.get(key, (None, Stopwatch()))
        if isinstance(item, Lease) and isinstance(earlier, Lease) and item.spec != earlier.spec:
            # Its holder's clock may be far behind, but a record that moves forward has a holder that is alive.
            stood = Stopwatch()
            has_advanced = (item.renewed_at or 0) > (earlier.renewed_at or 0)
            self._renewing = self._renewing | {item.namespace} if has_advanced else self._renewing - {item.namespace}
        self._seen[key] = item, stood
