"""A Helm repository on loopback, charts to put in it, and templates that use them."""

import hashlib
import subprocess

import pytest

from pilotage import kyaml, programs
from pilotage.sources.archive import write_archive
from pilotage.sources.tree import Tree
from tests.support.projects import document
from tests.support.web import Site


def helm(folder, *arguments):
    command = [programs.locate("helm"), *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def packed(files, version="1.0.0", name="app"):
    """A chart's archive. A file is bytes, text or one object, and with a bare `.yaml` name it is a template."""
    tree = {"Chart.yaml": f"{{apiVersion: v2, name: {name}, version: {version}}}".encode()}
    for path, content in files.items():
        text = kyaml.dump(content) if isinstance(content, dict) else content
        is_template = "/" not in path and path.endswith(".yaml") and path != "values.yaml"
        tree[f"templates/{path}" if is_template else path] = text.encode() if isinstance(text, str) else text
    return write_archive(Tree(tree), name)


def config_map(name="settings", **data):
    """A template. Each value is an expression, whose result is quoted."""
    lines = "".join(f"  {key}: {{{{ {expression} | quote }}}}\n" for key, expression in data.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{lines}"


def secret(name="keys", **data):
    encoded = {key: f"{expression} | b64enc" for key, expression in data.items()}
    return config_map(name, **encoded).replace("ConfigMap", "Secret")


class Repository(Site):
    def __init__(self):
        super().__init__()
        self.releases = []

    def add(self, files, version="1.0.0"):
        archive, file = packed(files, version), f"app-{version}.tgz"
        self.releases.append({"version": version, "urls": [file], "digest": hashlib.sha256(archive).hexdigest()})
        self.pages[f"/{file}"] = 200, archive
        self.pages["/index.yaml"] = 200, kyaml.dump({"apiVersion": "v1", "entries": {"app": self.releases}}).encode()

    def template(self, values="", *substitutions, version="1.0.0", chart=(), source=None, **settings):
        """The files of a template `web`, whose one kustomization is the chart."""
        entry = {
            "name": "version",
            "default": version,
            "helm": {"chart": "app", **(source or {"repository": self.url})},
        }
        own = {"name": "app", "path": ".", "chart": {"entry": "version", **dict(chart)}}
        spec = {"versions": [entry], "kustomizations": [own | {"substitutions": list(substitutions), **settings}]}
        return {"templates/web/template.yaml": document("Template", "web", spec), "templates/web/values.yaml": values}


@pytest.fixture
def repository():
    with Repository() as server:
        yield server
