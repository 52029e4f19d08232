"""Small projects written as dicts of files, and uploaded as a user would."""

import json

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.projects.models import Project
from pilotage.sources.archive import write_archive
from pilotage.sources.tree import Tree

CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  greeting: ${greeting}
"""


def document(kind, name, spec=None, **metadata):
    body = {"apiVersion": "kustodian.io/v1", "kind": kind, "metadata": {"name": name, **metadata}}
    return yaml.safe_dump(body | ({} if spec is None else {"spec": spec}), sort_keys=False)


def template_files(name, *substitutions, manifest=CONFIG_MAP, versions=(), **settings):
    """A template of one kustomization, `app`, which takes `settings`."""
    kustomization = {"name": "app", "path": "./app", "substitutions": list(substitutions), **settings}
    spec = {"versions": list(versions), "kustomizations": [kustomization]}
    return {
        f"templates/{name}/template.yaml": document("Template", name, spec),
        f"templates/{name}/app/objects.yaml": manifest,
    }


def cluster_files(name, *instances, values=None, **metadata):
    """Each instance is a template's name, or its whole entry."""
    entries = [{"name": each} if isinstance(each, str) else each for each in instances]
    spec = {"values": values or {}, "templates": entries}
    return {f"clusters/{name}/cluster.yaml": document("Cluster", name, spec, **metadata)}


WEB = template_files(
    "web",
    {"name": "greeting", "default": "hello"},
    {"name": "replicas", "default": "1", "as": "number"},
    {"name": "password", "default": "unset", "sensitive": True},
)
STAGING = cluster_files("staging", "web", environment="test")
PRODUCTION = cluster_files("production", "web", environment="live")
SHOP = WEB | STAGING | PRODUCTION


def tree_of(files):
    """kustodian.yaml is added unless it is given."""
    files = {"kustodian.yaml": document("Project", "shop"), **files}
    return Tree({path: text.encode() if isinstance(text, str) else text for path, text in files.items()})


def post_files(client, project, files, *, bind=None, **fields):
    """Upload to a project that exists, and return the response."""
    fields["archive"] = SimpleUploadedFile("project.tar.gz", write_archive(tree_of(files), "project"))
    if bind is not None:
        fields["bind"] = json.dumps(bind)
    return client.post(f"projects/{project}/revisions/", fields, format="multipart")


@pytest.fixture
def upload(api, admin):
    """`upload(files)` makes them the current revision of a project, created if need be, and returns its row."""

    def upload_files(files, project="shop", **fields):
        if not Project.objects.filter(name=project).exists():
            assert api(admin).post("projects/", {"name": project}).status_code == 201
        response = post_files(api(admin), project, files, **fields)
        assert response.status_code == 201, response.json()
        return Project.objects.get(name=project)

    return upload_files


@pytest.fixture
def shop(upload):
    """The template `web` on the clusters `staging` (environment `test`) and `production` (environment `live`)."""
    return upload(SHOP)
