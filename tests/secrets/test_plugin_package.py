"""Another package's connector, provider, strategy and substitution type, found through its entry points."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.project.builders import template, tree

pytestmark = pytest.mark.packaging


@pytest.fixture(scope="module")
def python(tmp_path_factory, pytestconfig):
    """Run Python with the package installed, and return what it prints as JSON."""
    site, package = tmp_path_factory.mktemp("site"), Path(__file__).parent / "plugin_package"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, package], check=True)

    def run(*arguments):
        variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), str(pytestconfig.rootpath)])}
        done = subprocess.run([sys.executable, *arguments], env=variables, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


def test_its_connector_provider_and_strategy_work_together(python, tmp_path):
    (tmp_path / "username").write_text("ann")
    (tmp_path / "password").write_text("a/b")
    script = """
        import json, sys
        from pilotage.secrets.manager import Manager
        from tests.secrets.managers import data, workload

        manager = Manager().add_connector("folder", folder=sys.argv[1]).add_provider("db", "database-url", host="pg")
        manager.add_secret("username").add_secret("password").inject(options={"name": "DATABASE_URL"})
        manager.inject(strategy="plugin", options={"strategy": "reloader", "action": "signal", "args": ["HUP"]})
        manager.inject_into([deployment := workload()])
        print(json.dumps([data(manager)["url"].decode(), deployment["spec"]["template"]]))
    """
    url, pod = python("-c", dedent(script), tmp_path)
    assert url == "postgresql://ann:a%2Fb@pg"
    assert pod["metadata"]["annotations"] == {"example.com/signal": "db HUP"}
    assert pod["spec"]["containers"][0]["env"][0]["valueFrom"]["secretKeyRef"] == {"name": "db", "key": "url"}


def test_its_substitution_type_gives_a_reference_that_its_connector_reads(python, tmp_path):
    (tmp_path / "1.10").write_text("found")
    script = """
        import json, sys
        from pilotage.secrets.connector import connect
        from tests.project.builders import resolve, template

        listed = "{name: a, type: file, file: 1.10}, {name: b, type: file, file: b, default: spare, connector: own}"
        (instance,) = resolve(template("web", f"substitutions: [{listed}]")).instances
        references = [each for _, each in instance.references]
        values = connect(references[0].type, {"folder": sys.argv[1]}).resolve(references)
        print(json.dumps({str(each): value.decode() for each, value in values.items()}))
    """
    assert python("-c", dedent(script), tmp_path) == {"folder:1.10": "found", "own:b": "spare"}


def test_validate_checks_a_substitution_against_its_schema(python, tmp_path):
    for path, content in tree(template("web", "substitutions: [{name: a, type: file, flie: a}]")).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(content)
    (problem,) = python("-m", "pilotage", "validate", tmp_path, "--json")["problems"]
    assert (problem["severity"], problem["file"], problem["line"]) == ("error", "templates/web/template.yaml", 6)
    assert "file: Field required; flie: Extra inputs" in problem["message"]
