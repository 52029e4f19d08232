"""Turns what kustomize prints when it fails into a message that may be stored and shown.

kustomize wraps the cause once for each folder on the way to it, and quotes whole patches and objects. The wrapping
and the quotations are cut. As it may quote in ways not listed here, each Secret value in the input is masked too.
The text is partly the template's, so it is matched with RE2, in linear time.
"""

import base64
import posixpath
from collections.abc import Iterator
from typing import Any

import re2

from pilotage import kyaml
from pilotage.render.inputs import COPIED_IN, BuildInput, Role
from pilotage.render.result import RenderError
from pilotage.secrets.masking import MASK
from pilotage.secrets.scrubbing import SHORTEST

_MAX_CAUSE = 600
_IN_FOLDER = re2.compile(r"recursed (?:accumulation of (?:path|component)|merging from path) '([^']*)': ")
_IN_FILE = re2.compile(r"accumulation err='\w+ resources from '([^']*)': (.*)': must build at directory")
_QUOTATIONS = (
    (r"(?s) with config: `.*`:", ":"),
    (r"(?s)\[patch: .*\]", "(inline)"),
    (r"(?s)literal sources \[.*", "each of a generator's `literals` must be key=value"),
    (r"(?s)(env source files: \[[^\]]*\]).*", r"\1 must be UTF-8 text with one KEY=value on each line"),
    (r"(?s)map\[.*[\]}]", "…"),
    (r"(!!\w+) `[^`]*`", r"\1"),
    (r"(?s)(: node contents:| for value | with config: `|\[patch: |map\[).*", ""),
    (r"(?s)\n\n?goroutine .*", ""),
)


def explain(printed: str, source: BuildInput, root: str) -> RenderError:
    cause = re2.sub(r"(?m)^# Warning: .*\n", "", printed).removeprefix("Error: ")
    if "fatal error: runtime: out of memory" in cause or "cannot allocate memory" in cause:
        return RenderError("kustomize ran out of memory. Look for a patch that copies in a loop.", source.folder)
    for quotation, replacement in _QUOTATIONS:
        cause = re2.sub(quotation, replacement, cause)
    for secret in sorted(set(_secret_values(source)), key=len, reverse=True):
        if len(secret) >= SHORTEST:
            cause = cause.replace(secret, MASK).replace(base64.b64encode(secret.encode()).decode(), MASK)
    cause = " ".join(cause.replace(root + "/", "").replace(root, ".").split())
    place = source.folder
    if wrappings := list(_IN_FOLDER.finditer(cause)):
        place, cause = wrappings[-1][1], cause[wrappings[-1].end() :].rstrip('"')
    if in_file := _IN_FILE.search(cause):
        place, cause = posixpath.normpath(posixpath.join(place, in_file[1])), in_file[2]
    place, cause = (re2.sub(rf"[^\s'\"\[]*{re2.escape(COPIED_IN)}/\w+/", "", text) for text in (place, cause))
    quote = re2.search(r"cannot unmarshal (number|bool) into .* of type string", cause)
    step = "Put that value in quotes." if quote else "Correct the kustomization or its files."
    return RenderError(f"kustomize failed: {cause[:_MAX_CAUSE].rstrip('.') or 'it gave no reason'}. {step}", place)


def _secret_values(source: BuildInput) -> Iterator[str]:
    yield from _secrets_in(list(source.kustomizations.values()), secret=False)
    for path, role in source.files.values():
        if role is Role.SECRET_DATA:
            for line in source.tree[path].decode(errors="replace").splitlines():
                yield from (line.strip(), line.partition("=")[2].strip())
        elif role is not Role.DATA:
            documents = kyaml.documents(source.tree[path], kyaml.as_typed)
            yield from _secrets_in([value for _, value in documents], secret=False)


def _secrets_in(node: Any, *, secret: bool) -> Iterator[str]:
    """Yield what may be a Secret's value, in objects, patches and generators. This errs towards yielding."""
    if isinstance(node, list):
        for item in node:
            yield from _secrets_in(item, secret=secret)
    elif isinstance(node, dict):
        for key, value in node.items():
            holds_values = (
                key in ("stringData", "literals")
                or (key == "data" and node.get("kind") != "ConfigMap")
                or (key == "value" and str(node.get("path")).startswith(("/data", "/stringData")))
            )
            if not secret and key in ("patch", "patchesStrategicMerge", "generators", "transformers"):
                value = _parse_inline(value)
            yield from _secrets_in(value, secret=secret or holds_values)
    elif secret and isinstance(node, str):
        yield from (node, node.partition("=")[2], *node.splitlines())


def _parse_inline(entries: Any) -> list[Any]:
    texts = [entry for entry in (entries if isinstance(entries, list) else [entries]) if isinstance(entry, str)]
    try:
        return [value for text in texts for _, value in kyaml.documents(text, kyaml.as_typed)]
    except kyaml.YamlError:
        return []
