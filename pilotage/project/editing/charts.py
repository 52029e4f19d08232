"""Making a template from a Helm chart and its values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pilotage import kyaml
from pilotage.project.declarations import NAMESPACE
from pilotage.project.editing.errors import EditError, check_name
from pilotage.project.editing.files import new_document
from pilotage.project.editing.references import find_references
from pilotage.project.editing.templates import check_namespace, folder_for, refuse_unused
from pilotage.project.model import Project
from pilotage.sources.tree import Tree

ENTRY = "chart_version"


@dataclass(frozen=True)
class NewChart:
    """`repository` is the URL of an index, or starts with oci://. `defaults` are those of the values' variables."""

    name: str
    repository: str
    chart: str
    version: str = ""
    namespace: str = ""
    release: str = ""
    values: str = ""
    defaults: Mapping[str, str] = field(default_factory=dict)
    sensitive: Collection[str] = ()


def add_chart(project: Project, new: NewChart) -> Tree:
    check_name("template", new.name)
    check_namespace(new.namespace)
    found = find_references(_documents(new.values), {NAMESPACE, ENTRY, *new.defaults, *new.sensitive})
    refuse_unused([*new.defaults, *new.sensitive], found.variables, "values")
    variables = {
        name: text for name, text in {**found.variables, **new.defaults}.items() if name not in (NAMESPACE, ENTRY)
    }
    settings = {
        "chart": {"entry": ENTRY} | ({"release": new.release} if new.release else {}),
        "namespace": new.namespace and {"default": new.namespace},
        "substitute": found.has_other_text and "declared",
        "substitutions": [
            {"name": name}
            | ({} if text is None else {"default": text})
            | ({"sensitive": True} if name in new.sensitive else {})
            for name, text in variables.items()
        ],
    }
    helm = {"chart": new.chart, "oci" if new.repository.startswith("oci://") else "repository": new.repository}
    spec = {
        "versions": [{"name": ENTRY, "default": new.version, "helm": helm}],
        "kustomizations": [{"name": "app", "path": "./app"} | {key: each for key, each in settings.items() if each}],
    }
    folder = folder_for(project, new.name)
    template = new_document("Template", new.name, spec=spec)
    return project.tree.edited({f"{folder}/template.yaml": template, f"{folder}/app/values.yaml": new.values.encode()})


def _documents(values: str) -> list[object]:
    try:
        documents = kyaml.documents(values.encode())
    except kyaml.YamlError as error:
        raise EditError(f"In the values, {error}") from None
    for line, document in documents:
        if not isinstance(document, dict):
            raise EditError(f"In the values, line {line}: they are a YAML map. Write one `key: value` on each line.")
    return [document for _, document in documents]
