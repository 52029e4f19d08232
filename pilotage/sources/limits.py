"""Every limit on a project's files, and the error for input that is refused. docs/format.md states them."""

from pilotage.errors import PilotageError

MIB = 1024 * 1024

MAX_ARCHIVE_BYTES = 100 * MIB
MAX_TREE_BYTES = 256 * MIB
MAX_FILE_BYTES = 32 * MIB
MAX_FILES = 50_000
MAX_PATH_LENGTH = 1024
MAX_PATH_DEPTH = 64
MAX_LINK_DEPTH = 16

# What an archive may hold in all, counting folders and what is left out of the tree, such as .git.
MAX_ARCHIVE_ENTRIES = 200_000
MAX_UNPACKED_BYTES = 1024 * MIB

# For the format's own documents. The limit on aliases is in pilotage.yaml_events, as manifests share it.
MAX_DOCUMENT_BYTES = 4 * MIB
MAX_YAML_DEPTH = 64
MAX_PROBLEMS = 20_000
MAX_TEMPLATE_SOURCES = 50
MAX_BASES = 100
MAX_BASE_DEPTH = 5
MAX_GATHERING_SECONDS = 300


class SourceError(PilotageError):
    """An archive or a folder cannot be read as a tree of files. `file` is the path at fault, or `.` for all."""

    def __init__(self, message: str, file: str = ".") -> None:
        super().__init__(message)
        self.file = file


def size(limit: int) -> str:
    return f"{limit // MIB} MiB"
