import copy

import pytest

from pilotage.render import kustomize

_BUILT = {}


@pytest.fixture(autouse=True)
def each_build_runs_once(monkeypatch):
    """A test publishes, exports and renders one project, and each command would repeat the others' builds."""
    real = kustomize.build

    def build(source):
        if source.digest not in _BUILT:
            _BUILT[source.digest] = real(source)
        return copy.deepcopy(_BUILT[source.digest])

    monkeypatch.setattr(kustomize, "build", build)
