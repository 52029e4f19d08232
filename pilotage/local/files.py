"""Replacing a file so that it is never seen half written."""

import shutil
import tempfile
from pathlib import Path

from pilotage.errors import PilotageError


def replace_file(path: Path, content: bytes) -> None:
    """A link is followed, and the file keeps its mode. A new one is for its owner alone."""
    real = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=real.parent, prefix=".pilotage-") as scratch:
            staged = Path(scratch) / "new"
            staged.touch(mode=0o600)
            staged.write_bytes(content)
            if real.exists():
                shutil.copymode(real, staged)
            staged.replace(real)
    except OSError as error:
        raise PilotageError(f"{path} cannot be written ({error.strerror}). Check its folder's permissions.") from None
