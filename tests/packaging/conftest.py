import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def copy_checkout(pytestconfig):
    """Copy what a clone of the working tree would hold."""
    root = pytestconfig.rootpath
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=root, text=True).split("\0")

    def copy(destination):
        for name in names:
            if (root / name).is_file():
                (destination / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(root / name, destination / name)
        return destination

    return copy
