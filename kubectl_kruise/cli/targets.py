"""The operands and flags by which a command chooses workloads, and the manager whose behaviour it follows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, TypeVar

import click

from kubectl_kruise.cli.session import Session
from kubectl_kruise.common.manager_flags import parse_gates, parse_version
from kubectl_kruise.model.manager import GATES

if TYPE_CHECKING:
    from kubectl_kruise.kind_api.selection import Selection

Command = TypeVar("Command", bound=Callable[..., Any])


def target_options(command: Command) -> Command:
    """Adds `target`, `all_namespaces` and `selector`, for `selection_of`."""
    command = click.option("-l", "--selector", default="", help="Only workloads with these labels.")(command)
    command = click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")(command)
    return click.argument("target", nargs=-1, metavar="[TARGET]")(command)


def manager_options(command: Command) -> Command:
    """Adds `kruise_version` and `feature_gates`, for `Manager.overridden`."""
    command = click.option(
        "--feature-gates",
        multiple=True,
        metavar="A=true,...",
        callback=_parsed(_gates),
        help="The manager's feature gates. Default: those of its Deployment, else the version's.",
    )(command)
    meaning = "The kruise-manager version to behave as. Default: what its Deployment or the CRDs tell, else the newest."
    return kruise_version_flag(meaning)(command)


def kruise_version_flag(meaning: str) -> Callable[[Command], Command]:
    """Adds `kruise_version`."""
    callback = _parsed(lambda text: text and parse_version(text))
    return click.option("--kruise-version", metavar="1.N", callback=callback, help=meaning)


def _parsed(parse: Callable[[Any], object]) -> Callable[[click.Context, click.Parameter, Any], object]:
    def callback(ctx: click.Context, param: click.Parameter, value: Any) -> object:
        try:
            return parse(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def _gates(texts: Sequence[str]) -> dict[str, bool]:
    gates = parse_gates(texts)
    # The manager has many gates that mean nothing here, so only a near miss is taken for a mistake.
    for name in gates.keys() - GATES:
        if close := get_close_matches(name, GATES, n=1, cutoff=0.9):
            raise ValueError(f"there is no gate {name!r} (is it {close[0]}?)")
    return gates


def selection_of(
    session: Session, target: Sequence[str], all_namespaces: bool = False, selector: str = "", *, explains: bool = False
) -> "Selection":
    """A command that only `explains` takes kinds without a planner too."""
    return _select(target, None if all_namespaces else session.namespace, selector, explains)


def selection_in_dump(
    session: Session, target: Sequence[str], all_namespaces: bool = False, selector: str = "", *, explains: bool = False
) -> "Selection":
    """A dump has no context to give a namespace, so without -n every one in the file is meant."""
    selection = _select(target, None if all_namespaces else session.chosen_namespace, selector, explains)
    return replace(selection, namespace=selection.namespace or None)


def _select(target: Sequence[str], namespace: str | None, selector: str, explains: bool) -> "Selection":
    from kubectl_kruise.kind_api.selection import select
    from kubectl_kruise.kinds.registry import KINDS

    return select(target, KINDS.explained if explains else KINDS.planned, KINDS, namespace, selector)
