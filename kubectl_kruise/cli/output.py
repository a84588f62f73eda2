"""How commands print. Text from the cluster or a file is escaped on its way out."""

import click

from kubectl_kruise.common.text import printable


def echo_document(document: object, output: str) -> None:
    """For `-o json` and `-o yaml`. Always as UTF-8, whatever the locale, since programs read it."""
    import orjson

    from kubectl_kruise.formats.manifests import dump_yaml

    if output == "json":
        click.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2))
    else:
        click.echo(dump_yaml(document).encode(), nl=False)


def say(line: str) -> None:
    click.echo(printable(line))


def note(line: str) -> None:
    """For what is not data, and so goes to stderr."""
    click.echo(printable(line), err=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")
