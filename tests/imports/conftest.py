import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.imports.trees import archive_of
from tests.pages.conftest import visit as visit


class Importing:
    """Drives imports through the API, with each worker's turn run in place."""

    def __init__(self, fleet):
        self.fleet = fleet

    def start(self, files=None, **fields):
        if files is not None:
            fields["archive"] = SimpleUploadedFile("My Shop.tar.gz", archive_of(files))
        response = self.fleet.client.post("imports/", fields, format="json" if files is None else "multipart")
        assert (response.status_code, response.json()["status"]) == (202, "reading"), response.content
        self.path = f"imports/{response.json()['id']}/"
        return self.finish()

    def post(self, verb, status=202, **body):
        answer = self.fleet.call("post", f"{self.path}{verb}/", body, status)
        return self.finish() if status == 202 else answer

    def finish(self):
        self.fleet.work()
        return self.fleet.client.get(self.path).json()


@pytest.fixture
def importing(fleet):
    return Importing(fleet)
