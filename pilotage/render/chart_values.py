"""A chart's values files, with their variables put in and their secrets sealed."""

from functools import reduce
from typing import Any, NamedTuple

from pilotage import kyaml
from pilotage.charts.helm import merged
from pilotage.objects import Manifest, dig, texts_in
from pilotage.project.layout import is_value_file
from pilotage.project.resolved import ResolvedChart
from pilotage.render.result import RenderError
from pilotage.render.sealer import Sealer, TextRecipe
from pilotage.render.substitution import Substitution, literal_text
from pilotage.secrets.sealing import SEAL, filled
from pilotage.sources.tree import Tree


class Values(NamedTuple):
    """`texts` has the recipe of each placeholder."""

    by_file: dict[str, dict[str, Any]]
    texts: dict[str, TextRecipe]

    @property
    def merged(self) -> dict[str, Any]:
        return reduce(merged, self.by_file.values(), {})

    def file_of(self, path: tuple[str, ...]) -> str | None:
        """Return the last file that sets the most of a path."""
        found = (
            file
            for end in range(len(path), -1, -1)
            for file, values in reversed(self.by_file.items())
            if at_pointer(values, path[:end]) is not None
        )
        return next(found, None)


def at_pointer(values: Any, path: tuple[str, ...]) -> Any:
    for step in path:
        values = dig(values, int(step) if isinstance(values, list) and step.isdecimal() else step)
    return values


def read_values(tree: Tree, chart: ResolvedChart, substitution: Substitution) -> Values:
    quoted = {file: _read(tree, file, _without_variables) for file in chart.values}
    # Substitution works on objects, and names the one at fault.
    holder: Manifest = {"apiVersion": "helm.sh/v3", "kind": "Values of", "metadata": {"name": chart.chart}}
    holder |= {file: _read(tree, file, kyaml.plain) for file in chart.values}
    sealer = Sealer(holder)
    for guess in substitution.apply(holder, sealer).guesses:
        *above, last = guess.path
        # A version such as 1.10 would lose its zero as a number.
        if dig(quoted, *guess.path) is not None or ("." in guess.text and guess.text.endswith("0")):
            dig(holder, *above)[last] = guess.text
    sealer.finish()
    recipes = {name: TextRecipe.model_validate(each) for name, each in (dig(holder, SEAL, "texts") or {}).items()}
    # An empty value hides nothing, and a chart takes it for one that is not set.
    bare = {
        name: literal_text(each.source, each.declared, each.plain | each.sensitive)
        for name, each in recipes.items()
        if not each.references and not any(each.sensitive.values())
    }
    values = Values({file: filled(holder[file], bare) for file in chart.values}, {})
    in_use = {text for _, text in texts_in(values.merged)}
    return values._replace(texts={name: each for name, each in recipes.items() if name in in_use})


def _without_variables(text: str) -> kyaml.Scalar:
    """Reading unquoted scalars with this leaves only the variables that stand in quotes."""
    return None if "$" in text and text != "$" else kyaml.plain(text)


def _read(tree: Tree, file: str, read_plain: Any) -> dict[str, Any]:
    if file not in tree:
        raise RenderError("this values file does not exist. Add it, or correct the chart's `values`.", file)
    if is_value_file(tree[file]):
        raise RenderError("SOPS encrypted this file. Read its values with variables of the type `sops`.", file)
    try:
        documents = kyaml.documents(tree[file], read_plain)
    except kyaml.YamlError as error:
        raise RenderError(error.problem, file, error.line) from None
    for line, document in documents:
        if not isinstance(document, dict):
            raise RenderError("values are a YAML map. Write one `key: value` on each line.", file, line)
    return reduce(merged, (document for _, document in documents), {})
