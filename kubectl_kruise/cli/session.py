"""One run of the program: kubectl's global flags, and the connection that they describe."""

import os
from collections.abc import Callable
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import click

from kubectl_kruise.cli.flags import GLOBAL_FLAGS, is_true
from kubectl_kruise.cli.output import warn

if TYPE_CHECKING:
    from kubectl_kruise.kube.client import Client
    from kubectl_kruise.kube.connection import ConnectionFlags

P = ParamSpec("P")
R = TypeVar("R")

_MOST_WARNINGS = 100


class Session:
    """Nothing is read or imported until a command asks for the cluster."""

    def __init__(self) -> None:
        self.warnings: set[str] = set()
        self._given: list[tuple[str, str]] = []
        self._clients: list[Client] = []

    def record(self, flag: str, value: str) -> None:
        if GLOBAL_FLAGS[flag].bare_value:
            value = "true" if is_true(flag, value) else "false"
        elif flag == "--request-timeout":
            _request_timeout(value)
        self._given.append((flag, value))

    def is_on(self, switch: str) -> bool:
        return dict(self._given).get(switch) == "true"

    @property
    def flags(self) -> "ConnectionFlags":
        from kubectl_kruise.kube.connection import ConnectionFlags

        last = {flag.removeprefix("--").replace("-", "_"): value for flag, value in self._given}
        fields: dict[str, Any] = {name: last[name] for name in last.keys() & ConnectionFlags.__annotations__}
        fields.update(
            as_user=last.get("as", ""),
            as_groups=tuple(value for flag, value in self._given if flag == "--as-group"),
            request_timeout=_request_timeout(last.get("request_timeout", "0")),
            insecure_skip_tls_verify=self.is_on("--insecure-skip-tls-verify"),
            disable_compression=self.is_on("--disable-compression"),
            cache_dir=last.get("cache_dir", os.environ.get("KUBECACHEDIR") or _home_cache()),
        )
        return ConnectionFlags(**fields)

    @cached_property
    def client(self) -> "Client":
        return self.connect()

    @property
    def chosen_namespace(self) -> str:
        """`-n`, or empty."""
        return dict(self._given).get("--namespace", "")

    @property
    def namespace(self) -> str:
        """`-n`, else the context's, else the service account's, else `default`."""
        return self.chosen_namespace or self.client.namespace

    def connect(self, *, pool_size: int = 64, opens_ahead: int = 8, qps: float = 0) -> "Client":
        """A new client, closed when the command ends. The first one made also serves as `client`."""
        from kubectl_kruise.kube.connecting import connect

        client = connect(self.flags, pool_size=pool_size, opens_ahead=opens_ahead, qps=qps, on_warning=self._warn)
        self._clients.append(client)
        vars(self).setdefault("client", client)
        return client

    def kubectl_flags(self) -> list[str]:
        """The global flags again, to hand to the real kubectl. They may hold a token, so never print them."""
        return [f"{flag}={value}" for flag, value in self._given]

    def close(self) -> None:
        for client in self._clients:
            client.close()

    def _warn(self, text: str) -> None:
        if text not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
            self.warnings.add(text)
            warn(text)


def _home_cache() -> str:
    home = os.environ.get("HOME")
    return f"{home}/.kube/cache" if home else ""


def _request_timeout(text: str) -> float:
    from kubectl_kruise.common.times import parse_duration

    try:
        return parse_duration(text)
    except ValueError as error:
        raise click.UsageError(f"--request-timeout: {error}") from None


def session_of(ctx: click.Context) -> Session:
    root = ctx.find_root()
    if __name__ not in root.meta:
        root.meta[__name__] = Session()
        root.call_on_close(root.meta[__name__].close)
    session: Session = root.meta[__name__]
    return session


def pass_session(command: Callable[Concatenate[Session, P], R]) -> Callable[P, R]:
    """Gives a command the Session as its first argument."""

    @wraps(command)
    def with_session(*args: P.args, **kwargs: P.kwargs) -> R:
        return command(session_of(click.get_current_context()), *args, **kwargs)

    return with_session
