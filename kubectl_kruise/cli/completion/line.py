"""Reads a half-typed command line: which command it has reached, and what the next word would be."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import click

from kubectl_kruise.cli.flags import Flag, flags_of, parse, scan
from kubectl_kruise.cli.main import COMMANDS
from kubectl_kruise.cli.main import root as program
from kubectl_kruise.cli.session import Session


@dataclass
class PartialLine:
    context: click.Context
    flags: dict[str, Flag]
    session: Session
    operands: list[str]
    subcommands: dict[str, str]
    """Those that could come next, with their summaries."""
    awaiting: Flag | None = None
    """The flag whose value comes next."""
    is_past_flags: bool = False

    @property
    def argument(self) -> click.Argument | None:
        """The one that would take the next operand."""
        taken = 0
        for parameter in self.context.command.params:
            if isinstance(parameter, click.Argument):
                taken += parameter.nargs
                if parameter.nargs < 0 or taken > len(self.operands):
                    return parameter
        return None


def read_line(command: click.Command, words: Sequence[str]) -> PartialLine:
    if not isinstance(command, click.Group):
        return _read(command, words)
    ctx = click.Context(command)
    default_name = getattr(command, "default_command", None)
    default = (default_name and command.get_command(ctx, default_name)) or command
    line = _read(default, words)
    if not line.operands:
        line.subcommands = _summaries(command, ctx)
        return line
    name = line.operands[0]
    if chosen := command.get_command(ctx, name):
        position = next(word.position for word in scan([*words, ""], line.flags) if (None, name) == word[1:])
        return read_line(chosen, [*words[:position], *words[position + 1 :]])
    return line


def _read(command: click.Command, words: Sequence[str]) -> PartialLine:
    ctx = click.Context(command, **command.context_settings)
    line = PartialLine(ctx, flags_of(command.get_params(ctx)), Session(), operands=[], subcommands={})
    # No real word holds a NUL, so this one shows where the word being completed would land.
    cursor = "\0"
    parsed = parse([*words, cursor], line.flags)
    line.operands, line.is_past_flags = [word for word in parsed.operands if word != cursor], bool(parsed.rest)
    for flag, value in parsed.flags:
        if value == cursor:
            line.awaiting = flag
        elif flag.option is None:
            with suppress(click.UsageError):
                line.session.record(flag.name, value)
    return line


def _summaries(group: click.Group, ctx: click.Context) -> dict[str, str]:
    if group is program:
        # From the table, since asking the commands would import them all.
        return {name: summary for name, (_, summary) in COMMANDS.items() if summary}
    commands = {name: cast(click.Command, group.get_command(ctx, name)) for name in group.list_commands(ctx)}
    return {name: command.get_short_help_str(80) for name, command in commands.items() if not command.hidden}
