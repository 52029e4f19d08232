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


def read_scalar(tree: Tree, file: str, path: str) -> tuple[str, str | None]:
    """Return its text, and that of a key `digest` beside it, which is None if there is none."""
    scalar, digest = _find(_decoded(tree, file), file, path)
    return scalar.text, digest.text if digest else None


def with_scalars(tree: Tree, edits: Iterable[ScalarEdit]) -> Tree:
    """A scalar that is an alias changes at its anchor, and so wherever that is used."""
    for edit in edits:
        text = _decoded(tree, edit.file)
        pairs = zip(_find(text, edit.file, edit.path), (edit.text, edit.digest), strict=True)
        changes = [(old, new) for old, new in pairs if old and new not in (None, old.text)]
        for old, new in sorted(changes, key=lambda each: -each[0].start):
            prefix = _ANCHOR_AND_TAG.match(text, old.start, old.end)
            text = text[: prefix.end() if prefix else old.start] + in_place_of(old, new) + text[old.end :]
        mark = codecs.BOM_UTF8 if tree[edit.file].startswith(codecs.BOM_UTF8) else b""
        tree = tree.edited({edit.file: mark + text.encode()})
    return tree


def _decoded(tree: Tree, file: str) -> str:
    try:
        kyaml.documents(tree[file])
        return tree[file].decode("utf-8-sig")
    except kyaml.YamlError as error:
        raise EditError(f"{file} cannot be read: {error}") from None
    except UnicodeDecodeError:
        raise EditError(f"{file} is not UTF-8, so a version in it cannot be followed. Save it as UTF-8.") from None


def _find(text: str, file: str, path: str) -> tuple[Span, Span | None]:
    found, position = spans.parse_all(text), 0
    parents: list[Span] = []
    path = path.removeprefix("$")
    while position < len(path):
        if (step := _STEP.match(path, position)) is None:
            raise EditError(f"The path '{path}' cannot be read. Write it like spec.containers[name=app].image.")
        pairs = [(span, each.target or each) for span in found for each in _follow(span, step)]
        parents, found, position = [each[0] for each in pairs], [each[1] for each in pairs], step.end()
        if not found:
            raise EditError(f"{file} has nothing at '{path[:position]}'. Correct the path.")
    if len(set(found)) > 1:
        raise EditError(
            f"{file} has {len(found)} values at '{path}'. Choose one, by starting the path with a selector such as "
            "[kind=Deployment] or [metadata.name=web]."
        )
    if not found or found[0].kind != "scalar" or found[0].style in ("|", ">") or not found[0].data:
        raise EditError(f"What {file} has at '{path}' is not a single line of text. Point the path at the tag.")
    beside = parents[0].entry("digest") if parents else None
    digest = beside and (beside.value.target or beside.value)
    is_usable = digest and digest is not found[0] and isinstance(digest.data, str) and digest.style not in ("|", ">")
    return found[0], digest if is_usable else None


def _follow(span: Span, step: re.Match[str]) -> Iterator[Span]:
    items = [entry.value for entry in span.entries] if span.kind == "list" else []
    if step["index"]:
        yield from items[int(step["index"]) :][:1]
    elif step["field"]:
        field, wanted = step["field"].strip().split("."), step["wanted"].strip().strip("\"'")
        yield from (each for each in items or [span] if dig(each.data, *field) == wanted)
    elif entry := span.entry(step["key"] or step["quoted"]):
        yield entry.value
