"""Finds the fields of a chart's objects that are random or follow a secret, by rendering again, and seals them.

No real secret is used here: it has a stand-in, and whatever changes with the stand-in depends on the secret.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from pilotage.charts.errors import ChartError
from pilotage.hooks import is_hook
from pilotage.objects import SECRET, FieldPath, Manifest, dig, group_kind
from pilotage.project.problems import dotted
from pilotage.render.chart_output import differences, plain_text
from pilotage.render.chart_random import Renders, random_slots
from pilotage.render.chart_recipe import ChartRecipe, ChartRun, Slot
from pilotage.render.sealer import is_shown_always
from pilotage.secrets.masking import MASK
from pilotage.secrets.sealing import SEAL, Shown, placeholder, rewritten

_NAME = ("metadata", "name")


def seal(run: ChartRun, objects: list[Manifest], render: Callable[[int], list[Manifest]]) -> list[str]:
    """Seal what the first stand-ins gave, and name the random fields. `render` takes the stand-ins' number."""
    # In this order, whatever follows the clock is either the same in all three, or is seen to be random.
    other = render(1) if run.texts else objects
    again = render(0)
    random = list(differences(objects, again))
    # A chart that parses a secret gets nothing from a stand-in, so any value of a Secret may come from one.
    suspects = [*differences(objects, other), *(_values_of_secrets(objects) if run.texts else ())]
    secret = [path for path in dict.fromkeys(suspects) if path not in random]
    run = run.model_copy(update={"varying": (*random, *secret), "random": tuple(random)})
    renamed = [path for path in random if path[1:] == _NAME and is_hook(dig(objects, path[0]))]
    random = [path for path in random if path not in renamed]
    for path in random:
        _check(objects, again, path, "differs from one render to the next", "Set the value that makes it random.")
    slots = [(slot, MASK) for slot in random_slots(run, Renders(objects, other, again), random)]
    for path in secret:
        _check(objects, other, path, f"depends on the secret {', '.join(run.secrets)}", "Use a plain variable.")
        first, second = (run.masked(dig(each, *path), number) for number, each in enumerate((objects, other)))
        text = plain_text(objects, path)
        slot = Slot(path=path, uses_secrets=True, holds_secrets=run.masked(text) != text)
        slots.append((slot, first if first == second and MASK in first else MASK))
    for path in renamed:
        words = zip(dig(objects, *path).split("-"), dig(again, *path).split("-"), strict=False)
        dig(objects, path[0])["metadata"]["name"] = "-".join([*(one for one, two in words if one == two), "hook"])
    _put_in(run, objects, slots)
    return [place_of(objects, path) for path in random]


def place_of(objects: list[Manifest], path: FieldPath) -> str:
    if not path:
        return "the number of its objects"
    manifest = dig(objects, path[0])
    name = f"{manifest['kind']} {manifest['metadata']['name']}"
    return f"{dotted(path[1:])} of {name}" if path[1:] else name


def _values_of_secrets(objects: list[Manifest]) -> Iterator[FieldPath]:
    for index, manifest in enumerate(objects):
        if group_kind(manifest) == SECRET:
            yield from ((index, "data", key) for key in manifest.get("data", ()))


def _check(objects: list[Manifest], others: list[Manifest], path: FieldPath, cause: str, step: str) -> None:
    is_text = isinstance(dig(objects, *path), str) and isinstance(dig(others, *path), str)
    if not is_text or is_shown_always(path[1:]):
        problem = "Only text can, and no name or key, or no plan could say what it applies."
        raise ChartError(f"{place_of(objects, path)} {cause}. {problem} {step}")


def _put_in(run: ChartRun, objects: list[Manifest], slots: Iterable[tuple[Slot, str]]) -> None:
    by_object: dict[str | int, dict[str, tuple[Slot, str]]] = defaultdict(dict)
    for slot, shown in slots:
        own = by_object[slot.path[0]]
        own[placeholder(len(own))] = slot, shown
    # With no sealed field, one object still has the recipe, so that the real values are tried.
    standing = (index for index, each in enumerate(objects) if not is_hook(each))
    witness = next(standing, None) if run.texts and all(is_hook(dig(objects, each)) for each in by_object) else None
    for index, manifest in enumerate(objects):
        if SEAL in manifest or rewritten(manifest, lambda _, text: text.removeprefix(placeholder(""))) != manifest:
            raise ChartError(f"{place_of(objects, (index,))} has a key or a text that is Pilotage's own. Change it.")
        if (own := by_object[index]) or index == witness:
            for name, (slot, _) in own.items():
                dig(objects, *slot.path[:-1])[slot.path[-1]] = name
            recipe = ChartRecipe(run=run, slots={name: slot for name, (slot, _) in own.items()})
            fields = {name: Shown(shown) for name, (_, shown) in own.items()}
            manifest[SEAL] = {"fields": fields, "chart": recipe.model_dump(mode="json")}
