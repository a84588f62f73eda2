"""Options and parameter types that several commands share."""

from typing import Any

import click

from kubectl_kruise.common.times import parse_duration

data_option = click.option("-o", "--output", type=click.Choice(["json", "yaml"]), help="Print data, not text.")


class _Duration(click.ParamType):  # type: ignore[type-arg]
    """`90s`, `1m30s` or bare seconds, as a float of seconds."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_duration(value) if isinstance(value, str) else float(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


DURATION = _Duration()


# Adds `filename`, which is None when the cluster is meant.
dump_option = click.option(
    "-f", "--filename", metavar="DUMP", help="Read this dump instead of the cluster; - is standard input."
)
