"""Runs kustomize, confined. With no PATH it has no git and no Helm, and plugins are off by default."""

import functools
import subprocess

from pilotage import kyaml
from pilotage.confinement import FailedError, LimitError, Limits, UnwritableError, confined
from pilotage.objects import Manifest
from pilotage.programs import locate
from pilotage.render.failures import explain
from pilotage.render.inputs import BuildInput
from pilotage.render.result import RenderError

TIME_LIMIT = 120.0
MAX_INPUT = 64 * 2**20
MAX_OUTPUT = 64 * 2**20


@functools.cache
def version() -> str:
    return subprocess.run([locate("kustomize"), "version"], capture_output=True, text=True, check=True).stdout.strip()


def build(source: BuildInput) -> list[Manifest]:
    command = [str(locate("kustomize")), "build", "--load-restrictor=LoadRestrictionsRootOnly", "."]
    try:
        with confined(source.contents(), Limits(TIME_LIMIT, MAX_INPUT, MAX_OUTPUT)) as cell:
            return kyaml.load_all(cell.run(command, source.folder))
    except UnwritableError as error:
        raise RenderError(str(error), error.path) from error
    except LimitError as error:
        raise RenderError(f"the build {error}. Split it into several kustomizations.", source.folder) from None
    except FailedError as error:
        raise explain(error.printed, source, error.root) from None
    except kyaml.YamlError as error:
        raise RenderError(f"in what kustomize built, {error.problem}", source.folder) from None
