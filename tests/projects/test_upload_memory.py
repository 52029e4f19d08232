import os

from tests.support.projects import SHOP


def test_a_large_upload_is_never_written_to_a_temporary_file(upload, settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "missing"

    assert upload(SHOP | {"notes/large.bin": os.urandom(4_000_000)}).revision.number == 1
