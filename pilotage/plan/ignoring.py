"""Fields that someone else may change without it counting as drift, or being put back."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from pilotage.kube.fields import Difference
from pilotage.objects import ObjectKey


class IgnoreRule(NamedTuple):
    """`field` is written as drift shows it, and covers all below it. `*`, or an empty part, matches any text."""

    field: str
    kind: str = ""
    namespace: str = ""
    name: str = ""

    def covers(self, key: ObjectKey, field: str) -> bool:
        parts = (self.kind.lower(), key.kind.lower()), (self.namespace, key.namespace), (self.name, key.name)
        return all(_matches(pattern or "*", text) for pattern, text in parts) and any(
            _matches(self.field + below, field) for below in ("", ".*", "[*")
        )


def ignored(rules: Iterable[IgnoreRule], key: ObjectKey, difference: Difference) -> bool:
    return any(rule.covers(key, difference.field) for rule in rules)


def _matches(pattern: str, text: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))
