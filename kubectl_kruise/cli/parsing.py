"""Command classes that read their line as kubectl would, and accept its global flags anywhere on it."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from kubectl_kruise.cli.flags import Flag, flags_of, is_flag, is_true, scan
from kubectl_kruise.cli.session import session_of

_GLOBAL_FLAGS_NOTE = "kubectl's global flags (-n, --context, --kubeconfig, ...) work anywhere on the line."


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
