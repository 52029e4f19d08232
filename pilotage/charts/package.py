"""A chart's files, as helm may be given them."""

import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import re2

from pilotage.charts.errors import ChartError
from pilotage.sources.archive import collect_archive
from pilotage.sources.collecting import Collector
from pilotage.sources.limits import SourceError

MAX_BYTES = 64 * 2**20
MAX_NESTING = 8

_CHART, _SCHEMA = "Chart.yaml", "values.schema.json"
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_BUILT_IN_DRAFT = re2.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?")
_LOOKUP = re2.compile(rb"\{\{(?:[^}/]|/[^*]|\}[^}])*?[\s(|]?\blookup\s")


@dataclass(frozen=True)
class Package:
    """`unchecked` has the schemas that were left out, since helm would follow them to a URL or a local file."""

    files: dict[str, bytes]
    unchecked: tuple[str, ...]

    def names_a_kind_of(self, api: str) -> bool:
        """Whether it has `group/version/Kind`, as a test of the cluster's APIs does, or the start of one to format."""
        pattern = re2.compile(re2.escape(api).encode() + rb'/[A-Z%"]')
        return any(map(pattern.search, self.files.values()))

    @cached_property
    def looks_up(self) -> bool:
        return any("templates/" in path and _LOOKUP.search(content) for path, content in self.files.items())


def unpack(archive: bytes) -> Package:
    files: dict[str, bytes] = {}
    size = 0
    for path, content in _contents(archive, 0):
        if (size := size + len(content)) > MAX_BYTES:
            raise ChartError(f"It unpacks to more than {MAX_BYTES // 2**20} MiB. Use a smaller chart.")
        # In a folder helm obeys this file, which it did already when it made the archive.
        if path != ".helmignore":
            files[path] = content
    unchecked = []
    for path in [each for each in files if posixpath.basename(each) == _SCHEMA]:
        if schema := _self_contained(files.pop(path)):
            files[path] = schema
        else:
            unchecked.append(path)
    return Package(files, tuple(unchecked))


def _contents(archive: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    """Subcharts are unpacked too, so that helm meets no file that was not looked at here."""
    collector = Collector()
    try:
        collect_archive(archive, collector)
        tops = {path.partition("/")[0] for path in collector.paths()}
        tree = collector.tree(tops.pop()) if len(tops) == 1 else collector.tree()
    except SourceError as error:
        raise ChartError(f"It cannot be read as a chart's archive: {str(error).partition('. ')[0]}.") from None
    if _CHART not in tree or depth > MAX_NESTING:
        raise ChartError(f"It has no {_CHART}, or nests over {MAX_NESTING} charts deep. Pack it with `helm package`.")
    for path, content in tree.items():
        if path.endswith(".tgz") and path.split("/")[-2:-1] == ["charts"]:
            folder = f"{path.removesuffix('.tgz')}-unpacked"
            yield from ((f"{folder}/{inner}", data) for inner, data in _contents(content, depth + 1))
        else:
            yield path, content


def _self_contained(content: bytes) -> bytes:
    """Return a schema written anew, so that helm reads what was checked, or nothing if it refers to another."""
    try:
        schema = json.loads(content)
        return b"" if any(_outside_references(schema)) else json.dumps(schema).encode()
    except (ValueError, RecursionError):
        return b""


def _outside_references(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            if not isinstance(value, str):
                yield from _outside_references(value)
            elif (key in _REFERENCES and value[:1] != "#") or (
                key == "$schema" and not _BUILT_IN_DRAFT.fullmatch(value)
            ):
                yield key
    elif isinstance(node, list):
        for item in node:
            yield from _outside_references(item)
