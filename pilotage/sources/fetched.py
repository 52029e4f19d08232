"""What fetching a source gives, whatever its type."""

from dataclasses import dataclass

from pilotage.sources.tree import Tree


@dataclass(frozen=True)
class Fetched:
    """`mark` goes back to the next fetch, which then costs one cheap request if nothing has changed.

    `version` names the content to people: a commit's hash, a manifest's digest, or an archive's `sha256:…`.
    `commit` is the git commit that it was made from, where that is known. `subject` and `author` are that commit's.
    """

    tree: Tree
    mark: str
    version: str
    commit: str = ""
    subject: str = ""
    author: str = ""
