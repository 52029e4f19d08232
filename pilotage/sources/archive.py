"""Trees to and from tar and zip archives. Nothing is unpacked to disk, and sizes are checked before content is read."""

import gzip
import io
import posixpath
import stat
import tarfile
import zipfile
import zlib
from typing import BinaryIO, Self

from pilotage.sources import limits
from pilotage.sources.collecting import Collector, is_left_out, normalise
from pilotage.sources.limits import SourceError
from pilotage.sources.tree import Tree

GZIP = "application/gzip"

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENCRYPTED = 0x1
_DAMAGED = "The archive is damaged or cut short. Make it again, and upload all of it."
# RuntimeError covers a zip that claims an unknown feature, and a tar whose extended headers never end.
_SIGNS_OF_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


def read_archive(file: BinaryIO) -> Tree:
    """Read a tar.gz, tar or zip archive. The tree starts at the folder that has kustodian.yaml."""
    collector = Collector()
    collect_archive(read_limited(file), collector)
    tree = collector.tree(collector.project_root())
    if not tree:
        raise SourceError("The archive holds no files. Pack the folder that has kustodian.yaml.")
    return tree


def read_limited(file: BinaryIO) -> bytes:
    data = file.read(limits.MAX_ARCHIVE_BYTES + 1)
    if len(data) > limits.MAX_ARCHIVE_BYTES:
        limit = limits.size(limits.MAX_ARCHIVE_BYTES)
        raise SourceError(f"The archive is larger than {limit}. Leave out .git and whatever is not deployed.")
    return data


def collect_archive(data: bytes, collector: Collector) -> None:
    try:
        if data.startswith(_ZIP_MAGICS):
            _read_zip(data, collector)
        else:
            _read_tar(data, collector)
    except UnicodeDecodeError:
        raise SourceError("A name in the archive is not UTF-8. Rename the file, or pack a tar.gz.") from None
    except _SIGNS_OF_DAMAGE:
        raise SourceError(_DAMAGED) from None


def write_archive(tree: Tree, top: str) -> bytes:
    """Return a tar.gz of the tree inside the folder `top`. Equal trees give equal bytes."""
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for path, content in tree.items():
            entry = tarfile.TarInfo(posixpath.join(top, path))
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def _check_totals(entries: int, unpacked: int) -> None:
    if entries > limits.MAX_ARCHIVE_ENTRIES:
        limit = f"{limits.MAX_ARCHIVE_ENTRIES:,}"
        raise SourceError(f"The archive has more than {limit} entries. Leave out .git and whatever is not deployed.")
    if unpacked > limits.MAX_UNPACKED_BYTES:
        limit = limits.size(limits.MAX_UNPACKED_BYTES)
        raise SourceError(f"The archive unpacks to more than {limit}. Leave out .git and whatever is not deployed.")


class _StrictEntry(tarfile.TarInfo):
    """tarfile takes a cut or garbled header for the archive's end, and reads an extended header of any size."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        if buf == bytes(tarfile.BLOCKSIZE):
            return super().frombuf(buf, encoding, errors)
        try:
            entry = super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError:
            raise SourceError(_DAMAGED) from None
        if entry.size < 0 or (not entry.isreg() and entry.size > limits.MIB):
            raise SourceError(_DAMAGED)
        return entry


def _read_tar(data: bytes, collector: Collector) -> None:
    stream = gzip.GzipFile(fileobj=io.BytesIO(data)) if data.startswith(_GZIP_MAGIC) else io.BytesIO(data)
    header = stream.read(tarfile.BLOCKSIZE)
    if header[257:262] != b"ustar" and header != bytes(tarfile.BLOCKSIZE):
        raise SourceError("This is not a tar.gz, tar or zip archive. Pack the project's folder as one of those.")
    stream.seek(0)
    with tarfile.open(fileobj=stream, mode="r:", tarinfo=_StrictEntry, encoding="utf-8") as archive:
        for count, entry in enumerate(archive, 1):
            path = normalise(entry.name)
            if not is_left_out(path):
                _collect_tar_entry(archive, entry, path, collector)
            _check_totals(count, entry.offset_data + entry.size)
    # Only at its end does gzip compare its checksum. What is left by now is padding.
    stream.read(limits.MIB)


def _collect_tar_entry(archive: tarfile.TarFile, entry: tarfile.TarInfo, path: str, collector: Collector) -> None:
    if entry.issym():
        collector.add_link(path, entry.linkname)
    elif entry.islnk():
        # GNU tar stores a file that it was given twice as a hard link to itself.
        if (target := normalise(entry.linkname)) != path:
            collector.add_link(path, posixpath.relpath(f"/{target}", f"/{posixpath.dirname(path)}"))
    elif entry.isreg() and (content := archive.extractfile(entry)):
        collector.admit(path, entry.size)
        collector.add_file(path, content.read())


def _read_zip(data: bytes, collector: Collector) -> None:
    # macOS and Info-ZIP write UTF-8 names without the flag that says so.
    with zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8") as archive:
        entries = archive.infolist()
        _check_totals(len(entries), 0)
        for entry in entries:
            path = normalise(entry.filename)
            if entry.filename.endswith(("/", "\\")) or is_left_out(path):
                continue
            if entry.flag_bits & _ZIP_ENCRYPTED:
                raise SourceError("The archive is encrypted. Make it again without a password.")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise SourceError(f"{path} is compressed in an unusual way. Make the zip again with Deflate.")
            collector.admit(path, entry.file_size)
            with archive.open(entry) as member:
                content = member.read(entry.file_size + 1)
            if stat.S_ISLNK(entry.external_attr >> 16):
                collector.add_link(path, content.decode())
            else:
                collector.add_file(path, content)
