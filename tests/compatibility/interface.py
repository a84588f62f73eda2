"""Prints the commands and flags of whichever release is first on Python's path, as a JSON list of facts."""

import json

import click

from kubectl_kruise.cli.flags import GLOBAL_FLAGS
from kubectl_kruise.cli.main import root


def facts(command, path):
    yield path
    for option in (each for each in command.params if isinstance(each, click.Option)):
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{path} {flag}" + ("" if option.is_flag else " VALUE")
            yield from (f"{path} {flag}={choice}" for choice in getattr(option.type, "choices", ()))
            if option.multiple:
                yield f"{path} {flag} may be repeated"
            if not option.required:
                yield f"{path} {flag} may be left out"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from facts(command.get_command(context, name), f"{path} {name}")


if __name__ == "__main__":
    print(json.dumps([*facts(root, "kruise"), *GLOBAL_FLAGS]))
