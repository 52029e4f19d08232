"""Getting a project's template sources one by one, within one limit for them all."""

import time
from collections.abc import Callable, Iterable, Mapping

from pilotage.errors import PilotageError
from pilotage.project.schema.sources import TemplateSource
from pilotage.sources import limits
from pilotage.sources.tree import Tree


def gather_trees(
    declared: Mapping[str, TemplateSource], get: Callable[[TemplateSource], Tree]
) -> tuple[dict[str, Tree], dict[str, str]]:
    """Return the files of each source that could be had, and the cause for each other. None is begun past a limit."""
    trees: dict[str, Tree] = {}
    unfetched: dict[str, str] = {}
    deadline, refusal = time.monotonic() + limits.MAX_GATHERING_SECONDS, ""
    for name, source in declared.items():
        if time.monotonic() > deadline:
            refusal = f"The other sources took over {limits.MAX_GATHERING_SECONDS} seconds. Add them a few at a time."
        try:
            if not refusal:
                trees[name] = get(source)
                if most := too_much(trees.values()):
                    refusal = f"Together, the template sources come to more than {most}. Narrow them with `path`."
        except PilotageError as error:
            unfetched[name] = str(error)
        if refusal:
            trees.pop(name, None)
            unfetched[name] = refusal
    return trees, unfetched


def too_much(trees: Iterable[Tree]) -> str:
    """Return the limit of one project in words, if these are over it."""
    sizes = [len(content) for tree in trees for content in tree.values()]
    if len(sizes) <= limits.MAX_FILES and sum(sizes) <= limits.MAX_TREE_BYTES:
        return ""
    return f"{limits.MAX_FILES:,} files or {limits.size(limits.MAX_TREE_BYTES)}"
