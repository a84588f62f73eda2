"""Commands that remember how they were typed, so that kubectl can take over all or part of the work."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.flags import Flag, flags_of, is_true, parse
from kubectl_kruise.cli.parsing import KruiseCommand, KruiseGroup
from kubectl_kruise.cli.session import Session, session_of

_SELECTING = ("--filename", "--kustomize", "--recursive")


@dataclass
class CommandLine:
    session: Session
    words: list[str]
    """The command's name, such as `set image`."""
    typed: list[str]
    operands: list[str]
    flags: list[tuple[str, str]]
    """The command's own, by their long names."""
    unknown: list[str]
    rest: list[str]
    """`--` and what follows it."""

    @classmethod
    def read(cls, ctx: click.Context, args: Sequence[str], known: Mapping[str, Flag]) -> "CommandLine":
        operands, flags, unknown, rest = parse(args, known)
        own = [(flag.name, value) for flag, value in flags if flag.option]
        line = cls(Session(), _words_of(ctx), list(args), operands, own, unknown, rest)
        ctx.call_on_close(line.session.close)
        for flag, value in flags:
            if flag.option is None:
                line.session.record(flag.name, value)
        return line

    def values(self, name: str) -> list[str]:
        return [value for flag, value in self.flags if flag == name]

    def value(self, name: str) -> str:
        return dict(self.flags).get(name, "")

    def is_on(self, name: str) -> bool:
        return is_true(name, self.value(name) or "false")

    def without(self, name: str) -> "CommandLine":
        return replace(self, flags=[each for each in self.flags if each[0] != name])

    def written_flags(self, without: Collection[str] = ()) -> list[str]:
        return [f"{flag}={value}" for flag, value in self.flags if flag not in without]

    def for_kubectl(self, operands: Sequence[str], without: Collection[str] = ()) -> list[str]:
        """The same command for other targets."""
        flags = [*self.session.kubectl_flags(), *self.written_flags((*_SELECTING, *without))]
        return [*self.words, *flags, *operands]

    def hand_over(self) -> NoReturn:
        kubectl.become([*self.words, *self.typed])


def _words_of(ctx: click.Context) -> list[str]:
    return [*_words_of(ctx.parent), ctx.info_name or ""] if ctx.parent else []


def current_line() -> CommandLine:
    line: CommandLine = click.get_current_context().meta[__name__]
    return line


class Everyday(KruiseCommand):
    """Its function takes a Line, and the values of those options that it names."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, list(args))
        line = ctx.meta[__name__] = CommandLine.read(ctx, args, flags_of(self.get_params(ctx)))
        line.session = session_of(ctx)
        return rest

    def invoke(self, ctx: click.Context) -> Any:
        assert self.callback
        return ctx.invoke(self.callback, current_line(), **ctx.params)


class Lenient(Everyday):
    """Takes all of kubectl's flags for the command, and understands only those that it declares."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        line = ctx.meta[__name__] = CommandLine.read(ctx, args, flags_of(self.get_params(ctx)))
        return KruiseCommand.parse_args(self, ctx, ["--help"]) if line.value("--help") else []


class _Verbatim(KruiseCommand):
    before: Callable[[click.Context, list[str]], None] | None = None

    def parse_args(self, ctx: click.Context, args: list[str]) -> NoReturn:
        if self.before:
            self.before(ctx, args)
        kubectl.become([*_words_of(ctx), *args])


def kubectls_own(
    name: str, summary: str, example: str, before: Callable[[click.Context, list[str]], None] | None = None
) -> click.Command:
    """A command that kubectl runs as it was typed, --help included."""
    operands = click.Argument(["files"], nargs=-1)
    command = _Verbatim(name, help=summary, params=[operands], examples=f"kubectl kruise {example}")
    command.before = before
    return command


class EverydayGroup(KruiseGroup):
    command_class = Everyday
