"""What the format has for the sake of imported trees."""

import pytest

from pilotage.project import mounts
from pilotage.project.loading import load_project
from pilotage.project.model import leaves_project, locate
from pilotage.project.problems import InvalidProjectError
from tests.support.projects import cluster_files, document, template_files, tree_of


def test_ignore_covers_whole_names_only():
    def project(*ignore):
        files = {"kustodian.yaml": document("Project", "shop", {"ignore": [*ignore]}), "clusters/base/a.yaml": "a: 1"}
        return load_project(tree_of(files | template_files("web") | cluster_files("base-2", "web")))

    assert project("/clusters/base/", "kustodian.yaml").clusters.keys() == {"base-2"}
    with pytest.raises(InvalidProjectError, match="clusters/base has no cluster"):
        project("clusters/bas")


def test_only_the_projects_own_files_lead_into_a_source():
    assert locate("templates/web", "source:far/a/../b") == f"{mounts.folder_of('far')}/b"
    assert leaves_project(locate(f"{mounts.folder_of('other')}/web", "source:far/a"))
    assert all(leaves_project(locate(".", path)) for path in ("source:far/../other", "source:../../a", "source:"))
