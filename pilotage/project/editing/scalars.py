"""Finding one scalar of a manifest by a path such as `spec.containers[name=app].image`, and replacing only its text."""

import codecs
import re
from collections.abc import Iterable, Iterator

from pilotage import kyaml
from pilotage.objects import dig
from pilotage.project.editing import spans
from pilotage.project.editing.errors import EditError
from pilotage.project.editing.spans import Span
from pilotage.project.editing.spelling import in_place_of
from pilotage.project.resolved import ScalarEdit
from pilotage.sources.tree import Tree

_STEP = re.compile(
    r"""\.?(?:
        (?P<key>[^.\[\]]+)
      | \[(?P<quote>["'])(?P<quoted>.*?)(?P=quote)\]
      | \[(?P<index>[0-9]{1,9})\]
      | \[(?P<field>[^=\]]+)=(?P<wanted>[^\]]*)\]
    )""",
    re.VERBOSE,
)
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")


def read_scalar(tree: Tree, file: str, path: str) -> str:
    return _find(_decoded(tree, file), file, path).text


def with_scalars(tree: Tree, edits: Iterable[ScalarEdit]) -> Tree:
    """A scalar that is an alias changes at its anchor, and so wherever that is used."""
    for edit in edits:
        text = _decoded(tree, edit.file)
        old = _find(text, edit.file, edit.path)
        prefix = _ANCHOR_AND_TAG.match(text, old.start, old.end)
        edited = text[: prefix.end() if prefix else old.start] + in_place_of(old, edit.text) + text[old.end :]
        mark = codecs.BOM_UTF8 if tree[edit.file].startswith(codecs.BOM_UTF8) else b""
        tree = tree.edited({edit.file: mark + edited.encode()})
    return tree


def _decoded(tree: Tree, file: str) -> str:
    try:
        kyaml.documents(tree[file])
        return tree[file].decode("utf-8-sig")
    except kyaml.YamlError as error:
        raise EditError(f"{file} cannot be read: {error}") from None
    except UnicodeDecodeError:
        raise EditError(f"{file} is not UTF-8, so a version in it cannot be followed. Save it as UTF-8.") from None


def _find(text: str, file: str, path: str) -> Span:
    found, position = spans.parse_all(text), 0
    path = path.removeprefix("$")
    while position < len(path):
        if (step := _STEP.match(path, position)) is None:
            raise EditError(f"The path '{path}' cannot be read. Write it like spec.containers[name=app].image.")
        found, position = [each.target or each for span in found for each in _follow(span, step)], step.end()
        if not found:
            raise EditError(f"{file} has nothing at '{path[:position]}'. Correct the path.")
    if len(set(found)) > 1:
        raise EditError(
            f"{file} has {len(found)} values at '{path}'. Choose one, by starting the path with a selector such as "
            "[kind=Deployment] or [metadata.name=web]."
        )
    if not found or found[0].kind != "scalar" or found[0].style in ("|", ">") or not found[0].data:
        raise EditError(f"What {file} has at '{path}' is not a single line of text. Point the path at the tag.")
    return found[0]


def _follow(span: Span, step: re.Match[str]) -> Iterator[Span]:
    items = [entry.value for entry in span.entries] if span.kind == "list" else []
    if step["index"]:
        yield from items[int(step["index"]) :][:1]
    elif step["field"]:
        field, wanted = step["field"].strip().split("."), step["wanted"].strip().strip("\"'")
        yield from (each for each in items or [span] if dig(each.data, *field) == wanted)
    elif entry := span.entry(step["key"] or step["quoted"]):
        yield entry.value
