import os

import pytest

from pilotage.sources import limits
from pilotage.sources.folder import read_folder
from pilotage.sources.limits import SourceError

FILES = {"kustodian.yaml": b"project", "templates/café/a.yaml": b"a"}


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "shop", FILES)
    return tmp_path / "shop"


def test_the_root_is_the_nearest_ancestor_with_a_project_file(root):
    write(root.parent, {"kustodian.yaml": b"outer"})
    assert dict(read_folder(root / "templates/café")) == FILES


def test_what_tools_leave_behind_is_never_entered(root):
    write(root, dict.fromkeys([".git/HEAD", "ui/node_modules/a", ".venv/a", "env/pyvenv.cfg", ".DS_Store"], b""))
    (root / "env/python").symlink_to(root.parent)
    os.mkfifo(root / "pipe")
    assert dict(read_folder(root)) == FILES


def test_links_inside_become_copies(root):
    (root / "relative").symlink_to("templates/café")
    (root / "absolute").symlink_to(root / "kustodian.yaml")
    assert dict(read_folder(root)) == FILES | {"relative/a.yaml": b"a", "absolute": b"project"}


@pytest.mark.parametrize(("target", "cause"), [("../beside", "leaves the project"), (".", "loop"), ("link", "loop")])
def test_other_links_are_refused(root, target, cause):
    write(root.parent, {"beside": b""})
    (root / "link").symlink_to(target)
    with pytest.raises(SourceError, match=cause):
        read_folder(root)


def test_a_file_past_the_limit(root):
    with (root / "big").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(SourceError, match="big is larger than 32 MiB"):
        read_folder(root)


@pytest.mark.parametrize(("name", "cause"), [(".", "no kustodian.yaml"), ("gone", "not a folder")])
def test_what_is_no_project(tmp_path, name, cause):
    with pytest.raises(SourceError, match=cause):
        read_folder(tmp_path / name)
