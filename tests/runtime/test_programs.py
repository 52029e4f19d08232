import io
import json
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilotage.local.ports import free_ports
from pilotage.programs import PROGRAMS
from tests.support.server import PILOTAGE

PINNED = PROGRAMS["kustomize"].package.version


def script(version):
    return f"#!/bin/sh\necho v{version}\n".encode()


@pytest.fixture
def channel(tmp_path):
    """A conda channel on disk that holds a stand-in for kustomize."""
    folder = tmp_path / "channel" / "noarch"
    folder.mkdir(parents=True)
    record = {"name": "kustomize", "version": PINNED, "build": "0", "build_number": 0, "subdir": "noarch"}
    files = {
        "bin/kustomize": script(PINNED),
        "info/index.json": json.dumps(record).encode(),
        "info/files": b"bin/kustomize\n",
    }
    name = f"kustomize-{PINNED}-0.tar.bz2"
    with tarfile.open(folder / name, "w:bz2") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    (folder / "repodata.json").write_text(json.dumps({"packages": {name: record}}))
    return folder.parent


@pytest.fixture
def ask(tmp_path, channel):
    """Ask where a program is, on a machine whose PATH is `tmp_path` and whose home is empty."""

    def ask(name="kustomize", url=None):
        url = url or channel.as_uri()
        environment = {"PATH": tmp_path, "PILOTAGE_HOME": tmp_path / "my home", "PILOTAGE_CONDA_CHANNEL": url}
        return subprocess.run([*PILOTAGE, "programs", name], env=environment, capture_output=True, text=True)

    return ask


def put_on_path(folder, content):
    (folder / "kustomize").write_bytes(content)
    (folder / "kustomize").chmod(0o755)


def path_in(answer):
    assert answer.returncode == 0, answer.stderr
    return answer.stdout.removeprefix("kustomize").strip()


def test_a_recent_program_on_path_is_used(ask, tmp_path):
    put_on_path(tmp_path, script("5.10.0"))

    assert path_in(ask()) == str(tmp_path / "kustomize")
    assert not (tmp_path / "my home").exists()


@pytest.mark.parametrize("content", [script("4.5.7"), b"#!/bin/sh\nexit 1\n", b"\0"], ids=["old", "failing", "broken"])
def test_an_unfit_program_on_path_gives_way_to_the_pinned_one(ask, tmp_path, content):
    put_on_path(tmp_path, content)

    assert subprocess.check_output([path_in(ask())], text=True) == f"v{PINNED}\n"


def test_commands_that_start_together_install_once(ask, tmp_path):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(ask, ["kustomize"] * 3))

    assert {path_in(answer) for answer in answers} == {f"{tmp_path}/my home/programs/kustomize-{PINNED}/bin/kustomize"}
    assert sum(answer.stderr.count("Installing kustomize") for answer in answers) == 1


def test_offline_says_what_to_do_and_leaves_nothing_half_installed(ask):
    offline = ask(url=f"http://127.0.0.1:{free_ports(1)[0]}/conda-forge")

    assert offline.returncode == 1
    assert f"Could not download kustomize {PINNED}" in offline.stderr
    assert "put it on PATH" in offline.stderr
    assert "Installing kustomize" in ask().stderr


def test_a_program_that_the_channel_lacks_is_named(ask):
    answer = ask("etcd")

    assert answer.returncode == 1
    assert "no build of etcd" in answer.stderr


def test_installing_leaves_no_thread_behind_to_crash_the_exit(tmp_path, channel):
    code = "import os, pilotage.programs as p; p.locate('kustomize'); print(len(os.listdir('/proc/self/task')))"
    environment = {"PATH": tmp_path, "PILOTAGE_HOME": tmp_path / "home", "PILOTAGE_CONDA_CHANNEL": channel.as_uri()}

    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "1\n"
