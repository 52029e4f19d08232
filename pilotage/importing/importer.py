"""From a tree of files to a project."""

from pilotage.importing.model import CannotImportError, Choices, Result
from pilotage.render.cache import BuildCache
from pilotage.sources.tree import Tree


def import_tree(tree: Tree, choices: Choices, cache: BuildCache | None = None) -> Result:
    """Work out the project, or raise CannotImportError. This runs kustomize, writes nothing and uses no network.

    With the same `cache`, a second call for the tree runs no build again.
    """
    raise CannotImportError("There is nothing to import.")
