import gzip
import io
import random
import stat
import tarfile
import zipfile

import pytest

from pilotage.sources import limits
from pilotage.sources.archive import read_archive, write_archive
from pilotage.sources.limits import SourceError
from pilotage.sources.tree import Tree

FILES = {"kustodian.yaml": b"project", "templates/café/a.yaml": b"a", "templates/café/empty": b""}


# In the entries given to these, bytes are a file's content and text is a link's target.
def tar(entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in entries.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
            elif name.endswith(("/", "\\")):
                entry.type = tarfile.DIRTYPE
            else:
                entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content) if entry.size else None)
    return buffer.getvalue()


def tar_gz(entries):
    return gzip.compress(tar(entries), mtime=0)


def zipped(entries, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = stat.S_IFLNK << 16 if isinstance(content, str) else 0
            archive.writestr(entry, content, compression)
    return buffer.getvalue()


def read(data):
    return dict(read_archive(io.BytesIO(data)))


@pytest.fixture(params=[tar, tar_gz, zipped])
def pack(request):
    return request.param


@pytest.mark.parametrize("top", ["", "./", "shop-main/", "repo/deploy/"])
def test_the_tree_starts_at_kustodian_yaml(pack, top):
    junk = ["__MACOSX/shop/._a", f"{top}._kustodian.yaml", f"{top}templates/.DS_Store", f"{top}.git/HEAD"]
    entries = {f"{top}templates/": b""} | {top + path: data for path, data in FILES.items()}
    assert read(pack(entries | dict.fromkeys(junk, b"junk"))) == FILES


def test_a_project_inside_the_project_is_only_files(pack):
    files = FILES | {"examples/kustodian.yaml": b"inner"}
    assert read(pack(files)) == files


def test_a_lone_top_folder_is_dropped_without_a_project_file_too(pack):
    assert read(pack({"shop/clusters/a": b"a"})) == read(pack({"clusters/a": b"a"})) == {"clusters/a": b"a"}


def test_backslashes_are_folders(pack):
    entries = {f"shop/{path}".replace("/", "\\"): data for path, data in FILES.items()}
    assert read(pack({"shop\\templates\\": b""} | entries)) == FILES


def test_a_zip_that_does_not_say_its_names_are_utf8():
    assert read(zipped({"cafXX": b"a"}).replace(b"cafXX", "café".encode())) == {"café": b"a"}


def test_a_zip_whose_names_are_not_utf8():
    with pytest.raises(SourceError, match="not UTF-8"):
        read(zipped({"cafX": b"a"}).replace(b"cafX", "café".encode("cp437")))


def test_accents_as_macos_stores_them(pack):
    assert read(pack({"cafe\u0301": b"a"})) == {"caf\u00e9": b"a"}


def test_links_become_copies(pack):
    links = {"templates/b": "café", "templates/café/root": "../../kustodian.yaml", "c": "templates/b/a.yaml"}
    assert read(pack(FILES | links | {"dangling": "nothing"})) == FILES | {
        "c": b"a",
        "templates/b/a.yaml": b"a",
        "templates/b/empty": b"",
        "templates/b/root": b"project",
        "templates/café/root": b"project",
    }


def test_hard_links_become_copies(tmp_path):
    (tmp_path / "kustodian.yaml").write_bytes(b"project")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/copy").hardlink_to(tmp_path / "kustodian.yaml")
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.add(tmp_path, "shop")
    assert read(buffer.getvalue()) == {"kustodian.yaml": b"project", "sub/copy": b"project"}


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"../a": b""}, "leaves the project"),
        ({"a\\..\\..\\b": b""}, "leaves the project"),
        ({"/a": b""}, "leaves the project"),
        ({"C:\\a": b""}, "leaves the project"),
        ({"a": "/outside"}, "link a leaves the project"),
        ({"a": "../outside"}, "link a leaves the project"),
        ({"x/y/up": "../../templates", "a": "x/y/up/../.."}, "link a leaves the project"),
        ({"a.yaml": "gone.yaml"}, "points to nothing"),
        ({"a": "b", "b": "a"}, "loop"),
        ({"templates/up": ".."}, "loop"),
        ({"a/to": "../b", "b/to": "../a"}, "loop"),
        ({"./kustodian.yaml": b"other"}, "two different files"),
        ({"templates": b""}, "both a file and a folder"),
        ({"a\nb": b""}, "not plain UTF-8"),
        ({"a" * 300: b""}, "too long"),
        ({"a/" * 65 + "b": b""}, "more than 64 folders deep"),
    ],
)
def test_refusals(pack, entries, cause):
    with pytest.raises(SourceError, match=cause):
        read(pack(FILES | entries))


def test_a_link_may_not_leave_the_top_folder(pack):
    with pytest.raises(SourceError, match="leaves the project"):
        read(pack({"shop/kustodian.yaml": b"", "shop/a": "../beside", "beside": b""}))


def test_several_projects(pack):
    with pytest.raises(SourceError, match="several projects here, such as a and b"):
        read(pack({"a/kustodian.yaml": b"", "b/kustodian.yaml": b""}))


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_ARCHIVE_BYTES", "archive is larger than"),
        ("MAX_ARCHIVE_ENTRIES", "more than 2 entries"),
        ("MAX_FILES", "more than 2 files"),
        ("MAX_FILE_BYTES", "kustodian.yaml is larger than"),
        ("MAX_TREE_BYTES", "files come to more than"),
    ],
)
def test_limits(pack, limit, cause, monkeypatch):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(SourceError, match=cause):
        read(pack(FILES))


def test_copies_of_links_count_towards_the_limits(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 500)
    links = {f"d{level}/{name}": f"../d{level - 1}" for level in range(1, 12) for name in "abcdefgh"}
    with pytest.raises(SourceError, match="more than 500 files"):
        read(pack({"kustodian.yaml": b"", "d0/a": b""} | links))


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("big", tarfile.REGTYPE, "larger than 32 MiB"),
        (".git/big", tarfile.REGTYPE, "unpacks to more than"),
        ("header", tarfile.XHDTYPE, "damaged"),
    ],
)
def test_a_bomb_is_refused_by_its_header(name, kind, cause):
    entry = tarfile.TarInfo(name)
    entry.size, entry.type = 4096 * limits.MIB, kind
    with pytest.raises(SourceError, match=cause):
        read(gzip.compress(entry.tobuf()))


def test_extended_headers_that_never_end():
    entry = tarfile.TarInfo("header")
    entry.type = tarfile.XHDTYPE
    with pytest.raises(SourceError, match="damaged"):
        read(entry.tobuf() * 2000)


def test_an_encrypted_zip():
    data = bytearray(zipped({"kustodian.yaml": b"a"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(SourceError, match="encrypted"):
        read(data)


@pytest.mark.parametrize("data", [b"", b"kind: Project", gzip.compress(b"kind: Project")], ids=["empty", "text", "gz"])
def test_what_is_no_archive(data):
    with pytest.raises(SourceError, match=r"not a tar\.gz, tar or zip"):
        read(data)


def test_an_empty_archive(pack):
    with pytest.raises(SourceError, match="holds no files"):
        read(pack({}))


def test_an_archive_cut_short_never_gives_part_of_a_project(pack):
    data = pack(FILES)
    for length in range(0, len(data.rstrip(b"\0")), 1 if len(data) < 1000 else 64):
        with pytest.raises(SourceError):
            read(data[:length])


def test_a_garbled_archive_is_read_or_refused(pack):
    data, chance = pack(FILES), random.Random(1)
    refused = 0
    for _ in range(500):
        garbled = bytearray(data)
        garbled[chance.randrange(len(data))] = chance.randrange(256)
        try:
            read(garbled)
        except SourceError:
            refused += 1
    assert refused


def test_an_export_reads_back():
    data = write_archive(Tree(FILES), "shop")
    assert read(data) == FILES
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        assert archive.getnames() == [f"shop/{path}" for path in FILES]
