"""The branches and tags that a server has."""

import difflib
from dataclasses import dataclass, field

from pilotage.sources.git.names import HASH
from pilotage.sources.limits import SourceError

PREFIXES = {"branch": "refs/heads/", "tag": "refs/tags/"}


@dataclass
class Refs:
    """`hashes` has the commit of each full ref. `default` is the branch that HEAD names."""

    hashes: dict[str, str] = field(default_factory=dict)
    default: str = ""

    def add(self, value: str, ref: str) -> None:
        """The commit of an annotated tag comes right after the tag, as `NAME^{}`."""
        if ref.startswith(tuple(PREFIXES.values())) and HASH.fullmatch(value):
            self.hashes[ref.removesuffix("^{}")] = value

    def get(self, kind: str, name: str) -> str:
        return self.hashes.get(PREFIXES[kind] + name, "")

    def names(self, kind: str) -> list[str]:
        return [ref.removeprefix(PREFIXES[kind]) for ref in self.hashes if ref.startswith(PREFIXES[kind])]

    def missing(self, repository: str, kind: str, name: str) -> SourceError:
        other = "tag" if kind == "branch" else "branch"
        if not self.hashes:
            advice = "The repository is empty: push to it first."
        elif self.get(other, name):
            advice = f"It has a {other} of that name: ask for the {other}."
        elif near := difflib.get_close_matches(name, self.names(kind)[-5000:], n=1, cutoff=0.7):
            advice = f"Did you mean {near[0][:100]!r}?"
        elif kind == "branch" and self.get(kind, self.default):
            advice = f"Push it, or use the default branch, {self.default[:100]!r}."
        else:
            advice = "Push it, or correct the name."
        return SourceError(f"{repository} has no {kind} {name!r}. {advice}")
