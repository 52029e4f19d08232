"""The real flux program, and the CRDs that it installs. None of Flux's controllers runs in a test."""

import functools
import tempfile

from pilotage import kyaml
from tests.support.artifacts import run_program


def flux(folder, *arguments):
    """Run flux in a folder, with no cluster and nothing but loopback in reach, and return its output."""
    return run_program("flux", folder, *map(str, arguments))


@functools.cache
def definitions():
    """The CRDs of Flux's default controllers and of ArtifactGenerators, as a YAML stream."""
    with tempfile.TemporaryDirectory() as folder:
        printed = flux(folder, "install", "--export", "--components-extra=source-watcher")
    return kyaml.dump_all(each for each in kyaml.load_all(printed) if each["kind"] == "CustomResourceDefinition")


@functools.cache
def install_definitions(lab):
    lab.kubectl("apply", "--server-side", "--filename=-", stdin=definitions())
    lab.kubectl("wait", "--for=condition=Established", "--filename=-", stdin=definitions())
