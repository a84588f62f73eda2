"""The flags that everyday commands share with each other, and with kubectl."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])


def options(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def shared(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that is read from the Line, by shared code or by kubectl, and not passed to the function."""
    return click.option(*names, expose_value=False, **settings)


def hidden(*flags: str, is_flag: bool = False) -> Callable[[Function], Function]:
    """Flags of kubectl's that are accepted for its sake, and left to its --help."""
    return options(*(shared(flag, is_flag=is_flag, hidden=True) for flag in flags))


file_options = options(
    shared("-f", "--filename", multiple=True, metavar="FILE", help="Name the objects by a file, folder or URL."),
    shared("-k", "--kustomize", type=click.Path(file_okay=False), help="Name them by a kustomization."),
    shared("-R", "--recursive", is_flag=True, help="Read the folders within a folder too."),
)
selector_option = shared("-l", "--selector", help="Only objects with these labels.")
output_options = options(
    shared("-o", "--output", metavar="json|yaml|name|jsonpath=|go-template=", help="Print the object in this form."),
    shared("--template", help="The template for -o jsonpath or -o go-template."),
    shared("--allow-missing-template-keys", is_flag=True, hidden=True),
    shared("--show-managed-fields", is_flag=True, help="Keep managedFields in the output."),
)
dry_run_option = shared(
    "--dry-run",
    is_flag=False,
    flag_value="unchanged",
    metavar="none|client|server",
    help="client only prints; server also has the change validated. Neither writes.",
)
edit_options = options(file_options, selector_option, output_options, dry_run_option)
set_options = options(
    edit_options,
    shared("--all", is_flag=True, help="Every object of the type in the namespace."),
    shared("--local", is_flag=True, help="Edit what -f holds and print it, without asking a cluster."),
)
record_option = shared("--record", is_flag=True, help="Keep this command in the change-cause annotation.")
