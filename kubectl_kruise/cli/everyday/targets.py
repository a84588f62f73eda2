"""Which objects a command line names, and which of them are left to kubectl."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kind_api.operands import Operand, operands_in
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.resources import CLONESETS, Json, Resource

if TYPE_CHECKING:
    from kubectl_kruise.source.reader import Reader

_NATIVE_KINDS = ("pod", "replicationcontroller", "replicaset", "job", "cronjob", "service")
# The native types that the registry has no line for, and that kubectl's own commands of these names take.
_NATIVE_WORDS = {"all", "po", "rc", "rs", "cj", "svc", *_NATIVE_KINDS, *(f"{kind}s" for kind in _NATIVE_KINDS)}


class Target(NamedTuple):
    resource: Resource
    name: str = ""
    """Empty for all that the selector matches."""
    namespace: str = ""
    """Empty for that of the command line."""
    manifest: Json | None = None

    def read(self, reader: "Reader", line: CommandLine) -> list[Json]:
        view, namespace = KINDS[self.resource].view, self.namespace or line.session.namespace
        if self.name:
            return [reader.existing(view, namespace, self.name).raw]
        found = reader.every(view, namespace, selector=line.value("--selector"), trims=False)
        # A kind that is not installed is an error, and not an empty list.
        reader.resource(view)
        return [each.raw for each in found]


@dataclass
class Targets:
    own: list[Target] = field(default_factory=list)
    other_operands: list[Operand] = field(default_factory=list)
    other_manifests: list[Json] = field(default_factory=list)

    @property
    def other_words(self) -> list[str]:
        """kubectl takes several TYPE/NAME as words of their own, and several types as one."""
        words = ["/".join(filter(None, each)) for each in self.other_operands]
        return words if not words or "/" in words[0] else [",".join(words)]


def resolve(
    line: CommandLine, words: Sequence[str], kinds: Sequence[Resource] = KINDS.custom, *, bare_type: bool = True
) -> Targets:
    """`bare_type` says whether a type alone means all of its objects, or needs --all or -l for that."""
    is_many = bool(line.value("--selector")) or line.is_on("--all")
    if line.value("--selector") and line.is_on("--all"):
        raise UserError("cannot set --all and --selector at the same time")
    if line.value("--filename") or line.value("--kustomize"):
        if words:
            raise UserError("objects are named both by a file and by operands", remedy="use one or the other")
        return _from_files(line, kinds)
    if line.is_on("--local"):
        raise UserError("--local works only on files", remedy="add -f FILE")
    if not words:
        raise UserError("required resource not specified")
    if not (operands := operands_in(words, _is_type)):
        raise UserError("the operands do not name objects", remedy="write TYPE NAME..., TYPE/NAME... or -f FILE")
    targets = Targets()
    for spelling, name in operands:
        if name and is_many:
            raise UserError("a name cannot be given together with -l or --all", remedy="drop the name or the flag")
        if not (name or is_many or bare_type):
            raise UserError("resource(s) were provided, but no name was specified", remedy="add a name, -l or --all")
        if resource := KINDS.written(spelling or CLONESETS.plural, kinds):
            targets.own.append(Target(resource, name))
        else:
            targets.other_operands.append(Operand(spelling, name))
    return targets


def _is_type(word: str) -> bool:
    """Whether a word on its own names a type. Any other is the name of an object."""
    first = word.lower().partition(".")[0]
    native = KINDS.written(first)
    return "," in word or first in _NATIVE_WORDS or bool(KINDS.written(word) or (native and native.is_built_in))


def _from_files(line: CommandLine, kinds: Sequence[Resource]) -> Targets:
    from kubectl_kruise.model.selectors import Selector

    selector = Selector.parse(line.value("--selector")) if line.value("--selector") else None
    chosen = line.session.chosen_namespace
    targets = Targets()
    for manifest in manifests_in(line):
        metadata = manifest["metadata"]
        name, namespace, labels = metadata.get("name"), metadata.get("namespace") or "", metadata.get("labels") or {}
        if not (name and isinstance(name, str) and isinstance(namespace, str) and isinstance(labels, dict)):
            problem = f"a {manifest['kind']} in the file has no valid name, namespace or labels"
            raise UserError(problem, remedy="correct its metadata")
        if chosen and namespace not in ("", chosen):
            problem = f'the namespace from the provided object "{namespace}" does not match the namespace "{chosen}"'
            raise UserError(problem, remedy="drop -n")
        if selector and not selector.matches(labels):
            continue
        if resource := KINDS.resource_of(manifest, kinds):
            targets.own.append(Target(resource, name, namespace, manifest))
        else:
            targets.other_manifests.append(manifest)
    if not (targets.own or targets.other_manifests):
        raise UserError("the files name no object", remedy="check -f, -k and -l")
    return targets


def sources_of(line: CommandLine) -> list[str]:
    return [part for value in line.values("--filename") for part in value.split(",")]


def manifests_in(line: CommandLine, *, quietly: bool = False) -> Iterator[Json]:
    """`quietly` is for a line that kubectl will read again, and itself complain of."""
    from kubectl_kruise.formats.manifests import load_documents, objects_in, read_objects

    def printed_by_kubectl(args: Sequence[str]) -> list[Json]:
        output = kubectl.output_of(args, quietly=quietly)
        return objects_in(load_documents(output, "kubectl's output"), "kubectl's output")

    if folder := line.value("--kustomize"):
        if line.value("--filename"):
            raise UserError("only one of -f or -k can be specified")
        yield from printed_by_kubectl(["kustomize", "--", folder])
    for source in sources_of(line):
        if source.startswith(("http://", "https://")):
            yield from printed_by_kubectl([*kubectl.echoing(source), "--output=yaml"])
        elif source not in ("", "-") and Path(source).is_dir():
            paths = Path(source).glob("**/*" if line.is_on("--recursive") else "*")
            for path in sorted(path for path in paths if path.suffix in (".json", ".yaml", ".yml") and path.is_file()):
                yield from read_objects(str(path))
        else:
            yield from read_objects(source)
