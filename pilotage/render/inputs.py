"""Works out everything that one kustomize build reads, by following each field that can name a file.

The result is both the cache's key and the whole of what kustomize will find on disk. Every reference is checked and
written anew. Flux lets a kustomization read a file outside its folder; here such a file is copied in, so that
kustomize's own restriction to the folder can stay on behind these checks.
"""

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from pilotage import kyaml
from pilotage.objects import canonical, dig
from pilotage.project.mounts import base_in, root_of, whole_of
from pilotage.render.folders import join, kustomization_file, read_kustomization, relative_to, scan
from pilotage.render.manifests import read_documents, read_objects
from pilotage.render.result import RenderError
from pilotage.sources.bases.names import RemoteBase
from pilotage.sources.kustomization import (
    CONFIG_MAPS,
    EACH,
    ENV_FILES,
    FIELDS,
    KEYED_FILES,
    KUSTOMIZATION_NAMES,
    PLUGIN_FIELDS,
    PLUGIN_LISTS,
    SECRETS,
    Entry,
    Steps,
    split_key,
)
from pilotage.sources.tree import Tree

COPIED_IN = ".copied-in"

_REMOTE = re.compile(r"(git::)?([a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+[:/]|(github|gitlab)\.com[:/])", re.IGNORECASE)
_MAX_CONFIG_DEPTH = 10


class Role(Enum):
    OBJECTS = "objects"
    YAML = "yaml"
    DATA = "data"
    SECRET_DATA = "secret data"


@dataclass(frozen=True, eq=False)
class BuildInput:
    """A build of `folder`. `kustomizations` are by path; `files` gives the source and role of each other path."""

    tree: Tree
    folder: str
    kustomizations: dict[str, dict[str, Any]]
    files: dict[str, tuple[str, Role]]

    @cached_property
    def digest(self) -> str:
        kustomizations = {path: kyaml.dump(document) for path, document in self.kustomizations.items()}
        sources = {source for source, _ in self.files.values()}
        contents = {source: hashlib.sha256(self.tree[source]).hexdigest() for source in sources}
        return hashlib.sha256(canonical([self.folder, kustomizations, contents])).hexdigest()

    def contents(self) -> Iterator[tuple[str, bytes]]:
        """Yield what to write at each path. This parses every manifest, which the digest does not."""
        for path, document in self.kustomizations.items():
            yield path, kyaml.dump(document).encode()
        for path, (source, role) in self.files.items():
            content = self.tree[source]
            if role is Role.OBJECTS:
                content = kyaml.dump_all(read_objects(content, source)).encode()
            elif role is Role.YAML:
                content = kyaml.dump_all(value for _, value in read_documents(content, source)).encode()
            yield path, content


def collect(tree: Tree, folder: str, amend: Callable[[dict[str, Any]], None]) -> BuildInput:
    """Return the input of a folder's build. `amend` may change the folder's own kustomization first."""
    if not tree.is_folder(folder):
        raise RenderError(f"{folder} is not a folder of the project. Correct the kustomization's `path`.")
    build = BuildInput(tree, folder, {}, {})
    pending, seen = [folder], {folder}
    while pending:
        current = pending.pop()
        file = kustomization_file(tree, current)
        document = read_kustomization(tree, file) if file else {"resources": scan(tree, current)}
        if current == folder:
            amend(document)
        references = _References(build, current, file or current)
        references.follow(document)
        build.kustomizations[join(current, KUSTOMIZATION_NAMES[0])] = document
        pending += sorted(references.folders - seen)
        seen |= references.folders
    return build


def _rewrite(node: Any, path: tuple[str, ...], change: Callable[[str], Any]) -> Any:
    """Change each string at a path. Go matches keys whatever their case. Other shapes are kustomize's to refuse."""
    if not path:
        return change(node) if isinstance(node, str) and node else node
    if isinstance(node, list) and path[0] == EACH:
        node[:] = [_rewrite(item, path[1:], change) for item in node]
    elif isinstance(node, dict):
        for key in node:
            if key.casefold() == path[0].casefold():
                node[key] = _rewrite(node[key], path[1:], change)
    return node


def _is_inline(entry: str) -> bool:
    return "\n" in entry or ": " in entry or entry.lstrip().startswith("{")


def _inline_text(documents: list[Any]) -> str:
    """kustomize takes inline text that it cannot use for a path or a URL. With this first line it can be neither."""
    return "---\n" + kyaml.dump_all(documents)


class _References:
    """Follows the references of the kustomization in one folder."""

    def __init__(self, build: BuildInput, folder: str, file: str) -> None:
        self._build = build
        self._tree = build.tree
        self._folder = folder
        self._file = file
        self.folders: set[str] = set()

    def follow(self, kustomization: dict[str, Any]) -> None:
        for key, value in kustomization.items():
            if key.casefold() in ("helmcharts", "helmchartinflationgenerator") and value:
                raise self._helm_error(key)
            if key.casefold() in PLUGIN_LISTS and isinstance(value, list):
                # kustomize runs inline configurations before those in files.
                entries = sorted(map(str, value), key=lambda entry: not _is_inline(entry))
                seen: set[str] = set()
                configs = [config for entry in entries for config in self._configs(entry, self._folder, seen)]
                kustomization[key] = [_inline_text([self._builtin(config)]) for config in configs]
        self._fields(kustomization, FIELDS)
        self._generator(kustomization, CONFIG_MAPS, Role.DATA)
        self._generator(kustomization, SECRETS, Role.SECRET_DATA)

    def _fields(self, node: dict[str, Any], fields: dict[Steps, Entry]) -> None:
        changes: dict[Entry, Callable[[str], str]] = {
            Entry.RESOURCE: self._resource,
            Entry.FOLDER: self._subfolder,
            Entry.DATA: self._data,
            Entry.YAML: self._yaml,
            Entry.INLINE: self._inline,
            Entry.INLINE_OR_YAML: self._inline_or_yaml,
        }
        for path, entry in fields.items():
            _rewrite(node, path, changes[entry])

    def _generator(self, node: dict[str, Any], at: Steps, role: Role) -> None:
        def keyed_file(entry: str) -> str:
            key, reference = split_key(entry)
            return key + self._add(reference, role)

        _rewrite(node, at + KEYED_FILES, keyed_file)
        for path in ENV_FILES:
            _rewrite(node, at + path, lambda reference: self._add(reference, role))

    def _configs(self, entry: str, folder: str, seen: set[str], depth: int = 0) -> list[dict[str, Any]]:
        """Return the generator or transformer configurations that an entry gives."""
        if _is_inline(entry):
            return read_objects(self._inline(entry), self._file)
        path = self._locate(entry, folder)
        if path in seen or depth > _MAX_CONFIG_DEPTH:
            raise RenderError(f"{path} is listed twice or nested too deep. List its files here, once.", self._file)
        seen.add(path)
        if path in self._tree:
            return read_objects(self._tree[path], path)
        file = self._required_kustomization(path)
        kustomization = read_kustomization(self._tree, file)
        resources = kustomization["resources"]
        # A patch could put any path or URL into a configuration after it has been checked.
        if set(kustomization) - {"apiVersion", "kind", "metadata", "resources"} or not isinstance(resources, list):
            raise RenderError("a folder of generators or transformers may only list `resources`.", file)
        return [config for resource in resources for config in self._configs(str(resource), path, seen, depth + 1)]

    def _builtin(self, config: dict[str, Any]) -> dict[str, Any]:
        kind = config["kind"]
        if config["apiVersion"] != "builtin":
            problem = (
                f"{kind} {dig(config, 'metadata', 'name')} is an exec or container plugin, and Pilotage runs none. "
                "Use kustomize's built-in generators and transformers, or commit the plugin's output."
            )
            raise RenderError(problem, self._file)
        if kind == "HelmChartInflationGenerator":
            raise self._helm_error(kind)
        # kustomize writes a configuration out and reads it again, which turns this key into a merge.
        if b'"<<":' in canonical(config):
            raise RenderError(f"a {kind} has a key called `<<`. Remove the quotes around it.", self._file)
        self._fields(config, PLUGIN_FIELDS)
        self._generator(config, (), Role.SECRET_DATA if kind == "SecretGenerator" else Role.DATA)
        return config

    def _helm_error(self, field: str) -> RenderError:
        problem = f"`{field}` is not supported. Make the chart a kustomization of its own, with `chart`."
        return RenderError(problem, self._file)

    def _resource(self, reference: str) -> str:
        is_file = self._locate(reference, self._folder) in self._tree
        return self._add(reference, Role.OBJECTS) if is_file else self._subfolder(reference)

    def _subfolder(self, reference: str) -> str:
        path = self._locate(reference, self._folder)
        self._required_kustomization(path)
        self.folders.add(path)
        return f"./{relative_to(path, self._folder)}"

    def _required_kustomization(self, folder: str) -> str:
        if file := kustomization_file(self._tree, folder):
            return file
        raise RenderError(f"{folder} is not a folder with a kustomization.yaml. Add one, or list files.", self._file)

    def _data(self, reference: str) -> str:
        return self._add(reference, Role.DATA)

    def _yaml(self, reference: str) -> str:
        return self._add(reference, Role.YAML)

    def _inline_or_yaml(self, entry: str) -> str:
        return self._inline(entry) if _is_inline(entry) else self._yaml(entry)

    def _inline(self, text: str) -> str:
        try:
            return _inline_text([value for _, value in kyaml.documents(str(text), kyaml.as_typed)])
        except kyaml.YamlError as error:
            raise RenderError(f"in an inline patch or configuration, {error}", self._file) from None

    def _add(self, reference: str, role: Role) -> str:
        source = self._locate(reference, self._folder)
        if source not in self._tree:
            raise RenderError(f"{source} is a folder, where a file is needed. Name the file.", self._file)
        relative = relative_to(source, self._folder)
        path = join(self._folder, relative)
        # One file may be both a manifest and a ConfigMap's content, and a kustomization's own file is rewritten.
        in_use = self._build.files.get(path, (source, role)) != (source, role)
        if relative.startswith(("../", COPIED_IN)) or in_use or posixpath.basename(source) in KUSTOMIZATION_NAMES:
            relative = f"{COPIED_IN}/{role.name.lower()}/{source}"
        self._build.files[join(self._folder, relative)] = source, role
        return f"./{relative}"

    def _locate(self, reference: str, folder: str) -> str:
        """Return the file or folder of the tree that a reference names."""
        path = join(folder, reference)
        stays = root_of(path) == root_of(folder)
        if stays and (path in self._tree or self._tree.is_folder(path)):
            return path
        if base := RemoteBase.of(reference):
            if mounted := base_in(self._tree, base):
                return mounted
            problem = f"{base.address} is remote, and has not been fetched yet. The project's Sources say why."
        elif _REMOTE.match(reference) or "?ref=" in reference or ".git/" in reference:
            address = re.sub(r"(?<=://).*@|(?<![^/])[^/]*@|\?.*", "", reference)
            problem = f"{address} is remote, and not a URL that can be fetched. Start it with https:// or ssh://."
        elif not stays or path.split("/")[0] in ("", ".."):
            problem = f"{reference} is outside {whole_of(folder)}. Copy it in, and name it by a relative path."
        else:
            problem = f"{path} does not exist. Add it, or correct the reference."
        raise RenderError(problem, self._file)
