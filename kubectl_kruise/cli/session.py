"""What every command stands on: kubectl's global flags, the connection they describe, and command classes that
accept them anywhere on the line."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import click

from kubectl_kruise.cli.flags import GLOBAL_FLAGS, Flag, flags_of, is_flag, is_true, scan
from kubectl_kruise.model.text import printable

if TYPE_CHECKING:
    from kubectl_kruise.kube.client import Client
    from kubectl_kruise.kube.connection import ConnectionFlags

P = ParamSpec("P")
R = TypeVar("R")

_GLOBAL_FLAGS_NOTE = "kubectl's global flags (-n, --context, --kubeconfig, ...) work anywhere on the line."
_MOST_WARNINGS = 100


class Session:
    """One run of the program. Nothing is read or imported until a command asks for the cluster."""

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
        )
        return ConnectionFlags(**fields)

    @cached_property
    def client(self) -> "Client":
        return self.connect()

    @property
    def namespace(self) -> str:
        """`-n`, else the context's, else the service account's, else `default`."""
        return self.flags.namespace or self.client.namespace

    def connect(self, *, pool_size: int = 8, qps: float = 0) -> "Client":
        """A new client, closed when the command ends. The first one made also serves as `client`."""
        from kubectl_kruise.kube.connecting import connect

        client = connect(self.flags, pool_size=pool_size, qps=qps, on_warning=self._warn)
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
            click.echo(f"Warning: {printable(text)}", err=True)


def _request_timeout(text: str) -> float:
    from kubectl_kruise.model.times import parse_duration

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


@contextmanager
def _blaming(ctx: click.Context) -> Iterator[None]:
    """So that a usage error points to the right command's help."""
    try:
        yield
    except click.UsageError as error:
        error.ctx = error.ctx or ctx
        raise


class KruiseCommand(click.Command):
    """A command that reads its line as kubectl would. `examples` is a block of text, or its lines, for --help.

    An option declared with `is_flag=False, flag_value="x"` means x when bare, and takes another value only with `=`.
    """

    def __init__(self, *args: Any, examples: str | Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = inspect.cleandoc(examples).splitlines() if isinstance(examples, str) else list(examples)
        self.context_settings.setdefault("help_option_names", ["-h", "--help"])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _blaming(ctx):
            words, switches = self._for_click(ctx, args)
        rest = super().parse_args(ctx, words)
        for name in switches.keys() & ctx.params.keys():
            ctx.params[name] = switches[name]
            ctx.set_parameter_source(name, click.core.ParameterSource.COMMANDLINE)
        return rest

    def _for_click(self, ctx: click.Context, args: list[str]) -> tuple[list[str], dict[str, bool]]:
        """Hands global flags to the session and spells the rest for click, which has no form for `--switch=false`."""
        words: list[str] = []
        switches: dict[str, bool] = {}
        for position, flag, value in scan(args, flags_of(self.get_params(ctx))):
            if flag is None:
                words += args[position:] if value == "--" else [value]
            elif flag.option is None:
                session_of(ctx).record(flag.name, value)
            elif flag.option.is_flag or flag.option.count:
                is_on = is_true(flag.name, value)
                words = [*words, flag.name] if is_on else [word for word in words if word != flag.name]
                if flag.option.is_bool_flag and flag.option.name:
                    switches[flag.option.name] = _switch_value(flag, flag.option, is_on)
            else:
                words += [f"{flag.name}={value}"] if flag.name.startswith("--") else [flag.name, value]
        return words, switches

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.examples:
            with formatter.section("Examples"):
                # Never wrapped, so that they can be pasted.
                formatter.write("".join(f"  {line}".rstrip() + "\n" for line in self.examples))
        super().format_epilog(ctx, formatter)
        formatter.write(f"\n{_GLOBAL_FLAGS_NOTE}\n")


def _switch_value(flag: Flag, option: click.Option, is_on: bool) -> bool:
    return is_on != (flag.name in option.secondary_opts)


class KruiseGroup(KruiseCommand, click.Group):
    """Subcommands, with flags on either side of their name. `default_command` runs when the line names none."""

    command_class = KruiseCommand
    group_class = type

    def __init__(self, *args: Any, default_command: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.default_command = default_command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _blaming(ctx):
            position = self._first_operand(ctx, args)
        if position is not None and (args[position] in self.list_commands(ctx) or not self.default_command):
            name, rest = args[position], args[:position] + args[position + 1 :]
        elif self.default_command and (position is not None or not set(args) & set(ctx.help_option_names)):
            name, rest = self.default_command, args
        else:
            return super().parse_args(ctx, args)
        # Only the subcommand knows which of its flags take a value, so it reads them all, the global ones too.
        return click.Group.parse_args(self, ctx, [name, *rest])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if self.get_command(ctx, args[0]) is None:
            from difflib import get_close_matches

            close = get_close_matches(args[0], self.list_commands(ctx), n=1)
            ctx.fail(f'unknown command "{args[0]}"' + (f' (did you mean "{close[0]}"?)' if close else ""))
        return super().resolve_command(ctx, args)

    def _first_operand(self, ctx: click.Context, args: list[str]) -> int | None:
        default = self.get_command(ctx, self.default_command) if self.default_command else None
        known = flags_of([*(default.params if default else ()), *self.get_params(ctx)])
        may_be_value = False
        for position, flag, value in scan(args, known):
            if flag is None and not is_flag(value) and (not may_be_value or value in self.list_commands(ctx)):
                return position
            may_be_value = flag is None and is_flag(value) and "=" not in value
        return None
