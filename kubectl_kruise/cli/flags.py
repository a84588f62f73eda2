"""Reads a command line by kubectl's rules, which differ from click's, and lists kubectl's global flags."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import click

_TRUE, _FALSE = ("1", "t", "T", "true", "TRUE", "True"), ("0", "f", "F", "false", "FALSE", "False")


class Flag(NamedTuple):
    name: str
    """The long spelling where there is one, with its dashes."""
    bare_value: str | None = None
    """What the flag means on its own. With None it takes the next word; otherwise a value needs `=`."""
    option: click.Option | None = None
    """None for a global flag."""


class Word(NamedTuple):
    """A known flag with its value, or else (`flag` is None) an operand or an unknown flag as it was typed."""

    position: int
    flag: Flag | None
    value: str


_GLOBAL_VALUES = (
    *("--kubeconfig", "--context", "--cluster", "--user", "--namespace", "--server", "--request-timeout"),
    *("--certificate-authority", "--tls-server-name", "--client-certificate", "--client-key"),
    *("--token", "--username", "--password", "--as", "--as-group", "--as-uid"),
    *("--cache-dir", "--kuberc", "--log-flush-frequency", "--profile", "--profile-output", "--v", "--vmodule"),
)
_GLOBAL_SWITCHES = (
    "--insecure-skip-tls-verify",
    "--disable-compression",
    "--match-server-version",
    "--warnings-as-errors",
)
GLOBAL_FLAGS = {
    **{name: Flag(name) for name in _GLOBAL_VALUES},
    **{name: Flag(name, "true") for name in _GLOBAL_SWITCHES},
    "-n": Flag("--namespace"),
    "-s": Flag("--server"),
    "-v": Flag("--v"),
}


def flags_of(parameters: Iterable[click.Parameter]) -> dict[str, Flag]:
    """Every spelling that a command accepts. Its own flags hide global ones of the same name."""
    flags = dict(GLOBAL_FLAGS)
    for option in parameters:
        if isinstance(option, click.Option):
            for spellings in (option.opts, option.secondary_opts):
                flags.update({name: Flag(max(spellings, key=len), _bare_value(option), option) for name in spellings})
    return flags


def _bare_value(option: click.Option) -> str | None:
    if option.is_flag or option.count:
        return "true"
    return option.flag_value if isinstance(option.flag_value, str) else None


def is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def is_true(flag: str, value: str) -> bool:
    if value not in _TRUE + _FALSE:
        raise click.UsageError(f"{flag} takes true or false, not {value!r}")
    return value in _TRUE


class Parsed(NamedTuple):
    operands: list[str]
    # The known ones with their values, in the order typed. Those of kubectl's that are global have no `option`.
    flags: list[tuple[Flag, str]]
    unknown_flags: list[str]
    # `--` and what follows it.
    rest: list[str]


def parse(args: Sequence[str], flags: Mapping[str, Flag]) -> Parsed:
    parsed = Parsed([], [], [], [])
    for position, flag, value in scan(args, flags):
        if flag:
            parsed.flags.append((flag, value))
        elif value == "--":
            parsed.rest.extend(args[position:])
        else:
            (parsed.unknown_flags if is_flag(value) else parsed.operands).append(value)
    return parsed


def scan(args: Sequence[str], flags: Mapping[str, Flag]) -> Iterator[Word]:
    """The words up to and including `--`."""
    words = enumerate(args)
    for position, word in words:
        found = _split(word, flags) if is_flag(word) else None
        if not found:
            yield Word(position, None, word)
            if word == "--":
                return
            continue
        for flag, attached in found:
            value = flag.bare_value if attached is None else attached
            if value is None:
                _, value = next(words, (0, None))
            if value is None:
                raise click.UsageError(f"{flag.name} needs a value")
            yield Word(position, flag, value)


def _split(word: str, flags: Mapping[str, Flag]) -> list[tuple[Flag, str | None]] | None:
    """The flags in one word, each with the value attached to it. None if any is unknown."""
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        return [(flags[name], value if equals else None)] if name in flags else None
    found: list[tuple[Flag, str | None]] = []
    for index in range(1, len(word)):
        flag, rest = flags.get(f"-{word[index]}"), word[index + 1 :]
        if flag is None:
            return None
        if rest.startswith("=") or (rest and flag.bare_value is None):
            return [*found, (flag, rest.removeprefix("="))]
        found.append((flag, None))
    return found
