import pytest

from tests.bases.projects import library_files
from tests.support.web import Site


@pytest.fixture
def library(git_server):
    """A repository whose base `deploy/prod` reads files outside its folder."""
    library = git_server.new_repo()
    library.commit(library_files("hello"), "Start the library")
    return library


@pytest.fixture
def web():
    with Site() as site:
        yield site
