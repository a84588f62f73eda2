"""`-o json` and `-o yaml`."""

import click


def echo_document(document: object, output: str) -> None:
    """Always as UTF-8, whatever the locale, since programs read it."""
    import orjson

    from kubectl_kruise.model.manifests import dump_yaml

    if output == "json":
        click.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2))
    else:
        click.echo(dump_yaml(document).encode(), nl=False)
