"""Does one thing to each object that a command line names, and carries on after a failure."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine
from kubectl_kruise.cli.everyday.printing import Printer
from kubectl_kruise.cli.everyday.targets import Target, Targets, resolve
from kubectl_kruise.cli.output import note, warn
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import patched
from kubectl_kruise.edits.refusal import EditRefused
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.objects import CHANGE_CAUSE_ANNOTATION, Object
from kubectl_kruise.model.resources import Json, Resource, qualified_name

if TYPE_CHECKING:
    from kubectl_kruise.everyday.editor import Editor
    from kubectl_kruise.kind_api.kind import Kind
    from kubectl_kruise.source.reader import Reader

# Whether a command can do its work on a kind.
Supports = Callable[["Kind"], object]


def is_workload(kind: "Kind") -> bool:
    return kind.is_kruise_workload


def has_template(kind: "Kind") -> bool:
    return KINDS.has_template(kind.view.resource)


def has_containers(kind: "Kind") -> bool:
    return has_template(kind) or bool(kind.edits.pod_spec)


def _can(supports: Supports, resource: Resource) -> object:
    # The registry knows this much, which spares `set` the import of the kind.
    return (supports in (has_template, has_containers) and KINDS.has_template(resource)) or supports(KINDS[resource])


class Run:
    """Used as a context manager, which ends the command with the status of its failures."""

    def __init__(self, line: CommandLine) -> None:
        self.line = line
        self.printer = Printer(line)
        self.is_local = line.is_on("--local")
        self.status = 0
        if self.is_local and self.printer.dry_run == "server":
            raise UserError("cannot specify --local and --dry-run=server", remedy="use --dry-run=client")

    @cached_property
    def reader(self) -> "Reader":
        from kubectl_kruise.source.reader import Reader

        # The warnings ahead of a change take some twenty requests, and so does a report.
        is_wide = self.line.words[0] in ("set", "rollout", "scaledown")
        return Reader(self.line.session.connect(opens_ahead=24) if is_wide else self.line.session.client, KINDS)

    @cached_property
    def editor(self) -> "Editor":
        from kubectl_kruise.everyday.editor import Editor

        return Editor(self.reader, warn)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, UserError) and _in_kubectls_words(error):
            self.fail(error)
        elif error:
            return
        if self.status:
            raise click.exceptions.Exit(self.status)

    def fail(self, error: UserError) -> None:
        note(_in_kubectls_words(error) or f"error: {error}")
        self.status = self.status or 1

    def get(self, view: type[Object], name: str, namespace: str = "") -> Json:
        return self.reader.existing(view, namespace or self.line.session.namespace, name).raw

    def template_targets(self, words: Sequence[str], *, bare_type: bool = False) -> Targets:
        return self.with_natives(resolve(self.line, words, bare_type=bare_type))

    def with_natives(self, targets: Targets, is_ours: Callable[[Json], bool] | None = None) -> Targets:
        """With those native workloads that kubectl would mishandle as ours: by default, those under a release."""
        if self.is_local:
            return targets
        from kubectl_kruise.kinds.deployment.edits import is_under_release

        is_ours = is_ours or is_under_release
        kept = Targets(targets.own)

        def take(resource: Resource | None, name: str, namespace: str = "") -> bool:
            target = resource and Target(resource, name, namespace)
            found = self._peek(target) if target and KINDS.has_template(target.resource) else []
            if target and any(map(is_ours, found)):
                kept.own.append(target)
                return True
            for item in found:
                if item["metadata"].get("ownerReferences") and not self.line.is_on("--list"):
                    self.warn_of_owners(item)
            return False

        kept.other_operands = [
            each for each in targets.other_operands if not take(KINDS.written(each.spelling), each.name)
        ]
        for manifest in targets.other_manifests:
            metadata = manifest["metadata"]
            if not take(KINDS.resource_of(manifest), metadata["name"], metadata.get("namespace") or ""):
                kept.other_manifests.append(manifest)
        return kept

    def settle(self, targets: Targets, words: Sequence[str]) -> None:
        """For a command that only reads: a bare name may be of another kind, as it may for `status`."""
        if len(words) == 1 and [each.name for each in targets.own] == [words[0]]:
            from kubectl_kruise.cli.targets import selection_of

            selection = self.reader.settled(selection_of(self.line.session, words))
            targets.own = [Target(selection.kinds[0].resource, selection.name)]

    def _peek(self, target: Target) -> list[Json]:
        from kubectl_kruise.kube.errors import Forbidden
        from kubectl_kruise.source.reader import Absent

        try:
            return target.read(self.reader, self.line)
        except (Absent, Forbidden):
            # kubectl has to read it too, and will report these in its own words.
            return []
        except UserError as error:
            warn(f"cannot tell whether a release holds the {target.resource.kind}: {error.message}")
            return []

    def each(self, targets: Targets, supports: Supports, activity: str) -> Iterator[Json]:
        """Each object once, freshly read. One of another kind fails with `<activity> is not supported`."""
        seen = set()
        for target in targets.own:
            found: list[Json] = []
            with self.attempt():
                is_local = self.is_local and target.manifest
                found = [target.manifest or {}] if is_local else target.read(self.reader, self.line)
                if not found:
                    note(f"No resources found in {self.line.session.namespace} namespace.")
            for item in found:
                uid = id(item) if self.is_local else item["metadata"]["uid"]
                if not _can(supports, target.resource):
                    self.fail(_refused(item, f"{activity} is not supported"))
                elif uid not in seen:
                    seen.add(uid)
                    yield item

    @contextmanager
    def attempt(self, item: Json | None = None) -> Iterator[None]:
        try:
            yield
        except EditRefused as refusal:
            self.fail(_refused(item or {}, str(refusal)))
        except UserError as error:
            self.fail(error)

    def change(self, live: Json, edit: Callable[[Json], Json], subresource: str = "") -> Json:
        def recorded(item: Json) -> Json:
            edited = edit(item)
            if edited != item and self.line.is_on("--record"):
                edited = patched(edited, {"metadata": {"annotations": {CHANGE_CAUSE_ANNOTATION: self._command_text()}}})
            return edited

        if self.is_local:
            return recorded(live)
        self.printer.preview(live)
        return self.editor.change(live, recorded, self.printer.dry_run, subresource)

    def edit(
        self, targets: Targets, supports: Supports, activity: str, edit: Callable[[Json], Json], verb: str
    ) -> None:
        for item in self.each(targets, supports, activity):
            with self.attempt(item):
                if supports is has_template:
                    self.warn_of_owners(item)
                self.printer.show(self.change(item, edit), verb)

    def warn_of_owners(self, item: Json) -> None:
        if not self.is_local:
            self.editor.warn_of_owners(item)

    def leave_to_kubectl(self, targets: Targets, operands: Sequence[str] = (), without: Collection[str] = ()) -> None:
        """Run the same command on the targets that are not ours."""
        if not (targets.other_words or targets.other_manifests):
            return
        self.printer.separate()
        if targets.other_words:
            args = self.line.for_kubectl([*targets.other_words, *operands], without)
            if not targets.own:
                kubectl.become(args)
            status = kubectl.call(args)
        else:
            listing = {"apiVersion": "v1", "kind": "List", "items": targets.other_manifests}
            args = self.line.for_kubectl(["--filename=-", *operands], without)
            status = kubectl.call(args, json.dumps(listing).encode())
        self.status = status or self.status

    def refuse_others(self, targets: Targets, reason: str) -> None:
        """For a command that kubectl does not have."""
        for name in (*targets.other_words, *map(qualified_name, targets.other_manifests)):
            self.fail(UserError(f"{name}: {reason}"))

    def _command_text(self) -> str:
        # Without the global flags, which may hold credentials.
        return " ".join(["kubectl-kruise", *self.line.words, *self.line.operands, *self.line.written_flags()])


def _refused(item: Json, reason: str) -> UserError:
    resource = KINDS.resource_of(item)
    return UserError(f'{resource.full_name} "{item["metadata"]["name"]}" {reason}' if resource else reason)


def _in_kubectls_words(error: UserError) -> str:
    """Scripts look for these two. Empty for any other."""
    from kubectl_kruise.source.reader import Absent, NotInstalled

    if isinstance(error, NotInstalled):
        problem = f'the server doesn\'t have a resource type "{error.names}"'
        return f"error: {UserError(problem, remedy='check --context, and that its CRD is installed')}"
    return f"Error from server (NotFound): {error}" if isinstance(error, Absent) else ""


def known_resource(item: Json) -> Resource:
    resource = KINDS.resource_of(item)
    assert resource
    return resource
