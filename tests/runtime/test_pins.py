import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def test_every_dependency_is_pinned_within_its_range(pytestconfig):
    root = pytestconfig.rootpath
    lines = (root / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}

    for wanted in map(Requirement, tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert versions[canonicalize_name(wanted.name)] in wanted.specifier, wanted
