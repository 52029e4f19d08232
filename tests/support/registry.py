"""A real registry on loopback: crane's, which keeps its data in memory and asks for no password."""

import subprocess
import uuid

import pytest

from pilotage import programs
from pilotage.local.children import Children
from pilotage.local.registry import LocalRegistry


class RegistryWithCrane(LocalRegistry):
    def crane(self, *arguments):
        done = subprocess.run([programs.locate("crane"), *arguments], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def new_image(self, *tags, **options):
        """Return the name of a repository that no other test uses, with these tags in it."""
        image = f"{self.host}/test/{uuid.uuid4().hex[:10]}"
        for tag in tags:
            self.push(image, tag, **options)
        return image


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    with Children(tmp_path_factory.mktemp("registry")) as children:
        yield RegistryWithCrane(children)
