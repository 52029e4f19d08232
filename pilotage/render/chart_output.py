"""What helm prints, as objects; and where two of its renders differ."""

import base64
from collections.abc import Iterator
from typing import Any, NamedTuple

from pilotage import hooks, kyaml
from pilotage.charts import helm
from pilotage.charts.errors import ChartError
from pilotage.charts.package import Package
from pilotage.objects import CRD, JOB, NAMESPACE, SECRET, FieldPath, Manifest, dig, group_kind
from pilotage.render.checks import check_metadata, encode_secret
from pilotage.render.manifests import flatten, problem_of
from pilotage.render.result import RenderError
from pilotage.render.tidying import tidy

SHORTEST_TTL = 3600


class Output(NamedTuple):
    """`unused` names the hooks that no plan runs, tests aside."""

    objects: list[Manifest]
    unused: list[str]


def run(package: Package, release: helm.Release, values: dict[str, Any], *, checks_schema: bool = True) -> Output:
    output = Output([], [])
    for file, text in helm.template(package, release, values, checks_schema=checks_schema):
        try:
            for document in kyaml.load_all(text, last_key_wins=True):
                for manifest in flatten(document):
                    _add(manifest, output)
        except (kyaml.YamlError, RenderError) as error:
            problem = error.problem if isinstance(error, kyaml.YamlError) else error
            raise ChartError(f"in what {file} gives, {problem}") from None
    return output


def differences(one: Any, other: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """Yield the paths at which two values differ, each as deep as both have the same shape."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        for key in one:
            yield from differences(one[key], other[key], (*path, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from differences(pair[0], pair[1], (*path, index))
    elif one != other or type(one) is not type(other):
        yield path


def plain_text(objects: list[Manifest], path: FieldPath) -> str:
    """Return the text at a path among objects, decoded if it is a Secret's."""
    return decoded(dig(objects, path[0]), path, dig(objects, *path))


def decoded(manifest: Manifest, path: FieldPath, text: str) -> str:
    is_encoded = group_kind(manifest) == SECRET and path[1] == "data"
    return base64.b64decode(text).decode(errors="replace") if is_encoded else text


def _add(manifest: Any, output: Output) -> None:
    moments = hooks.words_of(manifest, hooks.HELM)
    if moments and all(each.startswith("test") for each in moments):
        return
    if moments and isinstance(prefix := dig(manifest, "metadata", "generateName"), str):
        manifest["metadata"].setdefault("name", f"{prefix}hook")
        del manifest["metadata"]["generateName"]
    if problem := problem_of(manifest):
        raise RenderError(problem)
    check_metadata(tidy(manifest))
    if group_kind(manifest) == SECRET:
        encode_secret(manifest)
        for key, text in manifest.get("data", {}).items():  # As the server gives it back.
            manifest["data"][key] = base64.b64encode(base64.b64decode(text)).decode()
    if moments and group_kind(manifest) not in (CRD, NAMESPACE):  # Those come before every step anyway.
        if not moments & hooks.MOMENTS:
            output.unused.append(f"{manifest['kind']} {manifest['metadata']['name']}")
            return
        manifest["metadata"]["annotations"][hooks.MARK] = ",".join(sorted(moments & hooks.MOMENTS))
        _keep_until_seen(manifest)
    output.objects.append(manifest)


def _keep_until_seen(hook: Manifest) -> None:
    """A Job that the cluster removes as soon as it ends could fail unseen, so the plan removes it, once it succeeds."""
    seconds = dig(hook, "spec", "ttlSecondsAfterFinished")
    if group_kind(hook) == JOB and isinstance(seconds, int) and seconds < SHORTEST_TTL:
        del hook["spec"]["ttlSecondsAfterFinished"]
        policies = hooks.words_of(hook, hooks.DELETE_POLICY) | {hooks.ON_SUCCESS}
        hook["metadata"]["annotations"][hooks.DELETE_POLICY] = ",".join(sorted(policies))
