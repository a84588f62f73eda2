"""`kubectl kruise completion`, and the hidden `__complete` that shells and kubectl call.

Candidates come from the click commands themselves, so a new command needs nothing here. A parameter completes by
its name or metavar:

    target, targets, or TARGET in the metavar   workloads, as NAME, KIND/NAME or KIND NAME
    container, containers                       the containers of the workload or pod on the line
    =IMAGE in the metavar                       the same, each followed by `=`
    pod, pods                                   the pods of the workload on the line, or else of the namespace
    file(s), filename(s), or FILE as metavar    left to the shell, as are click.Path and click.File

Any other follows its type (click.Choice), its `shell_complete` callback, or a metavar such as `json|yaml`.
"""

import re
from contextlib import suppress
from enum import IntFlag
from typing import NamedTuple

import click

from kubectl_kruise.cli.completion import names
from kubectl_kruise.cli.completion.line import PartialLine, read_line
from kubectl_kruise.cli.completion.scripts import SCRIPTS
from kubectl_kruise.cli.flags import GLOBAL_FLAGS, Flag
from kubectl_kruise.cli.parsing import KruiseCommand


class Directive(IntFlag):
    """What the shell should do with the candidates. The numbers are kubectl's."""

    FILES = 0
    NO_SPACE = 2
    NO_FILES = 4
    DIRECTORIES = 16


class Completion(NamedTuple):
    candidates: dict[str, str]
    """Each with its description, which may be empty."""
    directive: Directive = Directive.NO_FILES


_GLOBAL_PATHS = {
    **dict.fromkeys(("--kubeconfig", "--kuberc", "--profile-output"), Directive.FILES),
    **dict.fromkeys(("--certificate-authority", "--client-certificate", "--client-key"), Directive.FILES),
    "--cache-dir": Directive.DIRECTORIES,
}
# Some completion scripts expand what they are given, and a name in a template or a kubeconfig can hold anything.
_INERT = re.compile(r"[\w.,:/=@+-]+")


@click.command(
    "completion",
    cls=KruiseCommand,
    examples="""
        source <(kubectl kruise completion bash)
        kubectl kruise completion fish > ~/.config/fish/completions/kubectl-kruise.fish
    """,
)
@click.argument("shell", type=click.Choice(list(SCRIPTS)))
def command(shell: str) -> None:
    """Print a script that completes `kubectl-kruise` in a shell.

    `kubectl kruise` is completed by kubectl's own script, once kubectl_complete-kruise is on PATH.
    """
    click.echo(SCRIPTS[shell], nl=False)


class _RawWords(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.args = args
        return args


@click.command("__complete", cls=_RawWords, hidden=True)
@click.pass_context
def complete(ctx: click.Context) -> None:
    """Print the candidates for the last word, and then a directive."""
    *before, word = ctx.args or [""]
    answer = Completion({})
    # Whatever is wrong with the line, an error would land in the middle of the user's typing.
    with suppress(Exception):
        answer = answer_for(read_line(ctx.find_root().command, before), word)
    for candidate, description in answer.candidates.items():
        click.echo(f"{candidate}\t{' '.join(description.split())}".rstrip())
    click.echo(f":{int(answer.directive)}")


def answer_for(line: PartialLine, word: str) -> Completion:
    name, equals, value = word.partition("=")
    if line.is_past_flags:
        return Completion({}, Directive.FILES)
    if line.awaiting:
        return _flag_values(line, line.awaiting, word)
    if equals and name in line.flags:
        # Shells keep the `--flag=` themselves.
        return _flag_values(line, line.flags[name], value)
    if word.startswith("-"):
        return _matching(_flag_names(line), word)
    subcommands = _matching(line.subcommands, word)
    if subcommands.candidates or line.argument is None:
        return subcommands
    return _values(line, line.argument, word)


def _matching(candidates: dict[str, str] | list[str], word: str) -> Completion:
    described = candidates if isinstance(candidates, dict) else dict.fromkeys(candidates, "")
    found = {name: text for name, text in described.items() if name.startswith(word) and _INERT.fullmatch(name)}
    goes_on = found and all(name.endswith(("/", "=")) for name in found)
    return Completion(found, Directive.NO_FILES | Directive.NO_SPACE if goes_on else Directive.NO_FILES)


def _flag_names(line: PartialLine) -> dict[str, str]:
    own = {name: flag.option for name, flag in line.flags.items() if flag.option}
    shown = {name: (option.help or "").split(". ")[0] for name, option in own.items() if not option.hidden}
    return shown | {name: "kubectl's global flag" for name in GLOBAL_FLAGS if name not in own}


def _flag_values(line: PartialLine, flag: Flag, word: str) -> Completion:
    if flag.bare_value == "true":
        return _matching(["true", "false"], word)
    if flag.option:
        return _values(line, flag.option, word)
    if flag.name in _GLOBAL_PATHS:
        return Completion({}, _GLOBAL_PATHS[flag.name])
    if flag.name == "--namespace":
        return _matching(names.namespaces(line.session), word)
    if flag.name in ("--context", "--cluster", "--user"):
        return _matching(names.kubeconfig_entries(line.session, flag.name), word)
    return Completion({})


def _values(line: PartialLine, parameter: click.Parameter, word: str) -> Completion:
    name, metavar = (parameter.name or "").removesuffix("s"), parameter.metavar or ""
    if "=IMAGE" in metavar and names.workloads_in(line.operands):
        return _matching([] if "=" in word else [f"{each}=" for each in names.containers(line)], word)
    if name == "target" or "TARGET" in metavar:
        takes_several = parameter.name == "targets" or "TARGET..." in metavar.replace("]", "")
        return _matching(names.targets(line, word, several=takes_several), word)
    if name in ("container", "pod"):
        *chosen, _ = word.split(",")
        found = names.pods(line) if name == "pod" else names.containers(line)
        return _matching([",".join([*chosen, each]) for each in found if each not in chosen], word)
    if name in ("file", "filename") or metavar == "FILE":
        return Completion({}, Directive.FILES)
    return _declared_values(line, parameter, word)


def _declared_values(line: PartialLine, parameter: click.Parameter, word: str) -> Completion:
    items = parameter.shell_complete(line.context, word)
    if items and items[0].type in ("file", "dir"):
        return Completion({}, Directive.FILES if items[0].type == "file" else Directive.DIRECTORIES)
    alternatives = (parameter.metavar or "").strip("[]").split("|")
    listed = [each for each in alternatives if each.islower()] if len(alternatives) > 1 else []
    return _matching({item.value: item.help or "" for item in items} or listed, word)
