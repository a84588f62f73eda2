"""Prints the command reference, made from the commands' own help."""

from collections.abc import Iterator

import click

from kubectl_kruise.cli.main import COMMANDS, PROGRAM, root

_HEADER = """# Command reference

Made from the commands' own `--help` by `make docs`. kubectl's [global flags](connecting.md) work anywhere on the line.
A `TARGET` is `KIND/NAME`, `KIND NAME` or `NAME`; none means every workload in the namespace.
A `NAME` alone is a CloneSet. If none has it, `status`, `dump` and `history` take it for a kind (all `asts`), or else
for the one Kruise object of that name. A command that writes never guesses the kind.
"""
_WIDTH = 110


def _sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    ctx = click.Context(command, parent, name, terminal_width=_WIDTH, **command.context_settings)
    is_group = isinstance(command, click.Group)
    if parent is None or not is_group:
        # The last paragraph of every help is the note on global flags.
        text = command.get_help(ctx).rpartition("\n\n")[0]
        yield f"## `{ctx.command_path}`\n\n```text\n{text}\n```\n"
    if not isinstance(command, click.Group):
        return
    for each in command.list_commands(ctx):
        child = command.get_command(ctx, each)
        if child and not child.hidden and (parent or COMMANDS[each][1]):
            yield from _sections(child, each, ctx)


def reference() -> str:
    return "\n".join([_HEADER, *_sections(root, PROGRAM, None)])


if __name__ == "__main__":
    print(reference(), end="")
