import json

import pytest
import yaml
from click.testing import CliRunner
from jsonschema import Draft7Validator

from pilotage.cli.main import main
from pilotage.project.json_schemas import json_schema
from pilotage.project.schema.kinds import KINDS
from tests.project.builders import document
from tests.project.every_field import EVERY_FIELD

ANY_KIND = Draft7Validator(json.loads(CliRunner().invoke(main, ["schema"]).stdout))


@pytest.mark.parametrize("name", [kind.lower() for kind in KINDS])
def test_the_committed_schemas_are_current(name, pytestconfig):
    printed = json.loads(CliRunner().invoke(main, ["schema", name]).stdout)
    committed = json.loads((pytestconfig.rootpath / "schemas" / f"{name}.json").read_text())
    assert committed == printed, f"Run: pilotage schema {name} > schemas/{name}.json"
    Draft7Validator.check_schema(printed)


def test_every_field_has_a_description():
    for name, model in json_schema()["definitions"].items():
        assert all("description" in field for field in model["properties"].values()), name


def test_they_accept_what_the_loader_accepts():
    documents = [yaml.safe_load(text) for text in EVERY_FIELD.values() if "kustodian.io/v1" in text]
    assert {each["kind"] for each in documents} == KINDS.keys()
    for each in documents:
        ANY_KIND.validate(each)
        Draft7Validator(json_schema(each["kind"])).validate(each)


@pytest.mark.parametrize(
    "fields",
    ["path: a, prun: true", "path: a, prune: maybe", "path: a, timeout: soon", "path: a, substitutions: [{a: b}]", ""],
)
def test_they_catch_mistakes(fields):
    assert not ANY_KIND.is_valid(yaml.safe_load(document("Template", "a", f"kustomizations: [{{name: a, {fields}}}]")))


@pytest.mark.corpus
def test_they_accept_the_corpus(corpus):
    files = [file for file in corpus.rglob("*.yaml") if "apiVersion: kustodian.io/v1" in file.read_text()]
    assert len(files) > 80
    for file in files:
        # PyYAML reads YAML 1.1, which has dates.
        ANY_KIND.validate(json.loads(json.dumps(yaml.safe_load(file.read_text()), default=str)))
