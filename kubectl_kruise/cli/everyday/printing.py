"""Success lines and `-o`, as kubectl prints them."""

import json

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine
from kubectl_kruise.cli.output import say
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import printable
from kubectl_kruise.model.places import with_value
from kubectl_kruise.model.resources import Json, qualified_name

_OWN_FORMS = ("", "name", "json", "yaml")
_KUBECTL_FORMS = (
    *("jsonpath", "jsonpath-file", "jsonpath-as-json"),
    *("go-template", "go-template-file", "template", "templatefile", "kyaml"),
)
_FORMAT_FLAGS = ("--output", "--template", "--allow-missing-template-keys", "--show-managed-fields")
_DRY_RUNS = {"": "", "none": "", "false": "", "client": "client", "true": "client", "server": "server"}
_SUFFIXES = {"": "", "client": " (dry run)", "server": " (server dry run)"}


def dry_run_of(line: CommandLine) -> str:
    """`client`, `server` or empty."""
    typed = line.value("--dry-run")
    if typed == "unchanged":
        click.echo("Warning: --dry-run is deprecated and can be replaced with --dry-run=client.", err=True)
        return "client"
    # An unset shell variable in --dry-run=$MODE must not turn into a real write.
    if typed not in _DRY_RUNS or "" in line.values("--dry-run"):
        raise UserError(f'invalid dry-run value "{typed}"', remedy="use none, client or server")
    return _DRY_RUNS[typed]


class Printer:
    def __init__(self, line: CommandLine) -> None:
        self.dry_run = dry_run_of(line)
        self.form = line.value("--output") or ("go-template" if line.value("--template") else "")
        if self.form not in _OWN_FORMS and self.form.partition("=")[0] not in _KUBECTL_FORMS:
            allowed = ", ".join((*_OWN_FORMS[1:], *_KUBECTL_FORMS))
            raise UserError(
                f'unable to match a printer suitable for the output format "{self.form}"', remedy=f"use {allowed}"
            )
        self._line = line
        self._has_printed = False

    def preview(self, item: Json) -> None:
        """So that a broken template, or a missing kubectl, fails before the write and not after it."""
        if self.form not in _OWN_FORMS and not self._has_printed:
            self._through_kubectl(item, "--allow-missing-template-keys=true")

    def show(self, item: Json, verb: str) -> None:
        if not self._line.is_on("--show-managed-fields"):
            item = with_value(item, "metadata.managedFields", None)
        if not self.form:
            click.echo(f"{printable(qualified_name(item))} {verb}{_SUFFIXES[self.dry_run]}")
        elif self.form == "name":
            say(qualified_name(item))
        elif self.form == "json":
            click.echo(json.dumps(item, indent=4, sort_keys=True, ensure_ascii=False).encode())
        elif self.form == "yaml":
            from kubectl_kruise.formats.manifests import dump_yaml

            self.separate()
            click.echo(dump_yaml(item).encode(), nl=False)
        else:
            click.echo(self._through_kubectl(item), nl=False)
        self._has_printed = True

    def separate(self) -> None:
        """Call it before a document is printed, by us or by kubectl."""
        if self.form == "yaml" and self._has_printed:
            click.echo("---")
        self._has_printed = True

    def _through_kubectl(self, item: Json, *more: str) -> bytes:
        flags = [f"{flag}={value}" for flag, value in self._line.flags if flag in _FORMAT_FLAGS]
        args = [*kubectl.echoing("-"), *self._line.session.kubectl_flags(), *flags, *more]
        return kubectl.output_of(args, json.dumps(item).encode())
