import json

import pytest
from click.testing import CliRunner

from pilotage.cli.policy.serve import serve
from pilotage.errors import PilotageError
from pilotage.local.certificates import write_certificates
from pilotage.policy.runtime.certificates import Certificates
from pilotage.policy.runtime.modes_file import ModesFile

EXCEPTION = {"policy": "a", "kind": "Pod", "namespace": "shop", "name": "web", "expires": "2030-01-01T00:00:00+00:00"}


def test_it_does_not_start_without_a_token():
    result = CliRunner().invoke(serve, [__file__, f"--cert={__file__}", f"--key={__file__}"])
    assert "PILOTAGE_POLICY_TOKEN is not set" in str(result.exception)


def test_it_does_not_start_with_another_certificates_key(tmp_path):
    write_certificates(tmp_path)
    with pytest.raises(PilotageError, match="are not a certificate and its key"):
        Certificates(tmp_path / "server.crt", tmp_path / "ca.key")


@pytest.mark.parametrize(
    "data",
    [
        [],
        {"gate": "warn"},
        {"modes": ["warn"]},
        {"exceptions": [{"policy": "a"}]},
        {"exceptions": [EXCEPTION | {"expires": "2030-01-01"}]},
    ],
)
def test_it_does_not_start_with_broken_modes(tmp_path, data):
    (tmp_path / "modes.json").write_text(json.dumps(data))
    with pytest.raises(PilotageError, match="does not hold modes"):
        ModesFile(tmp_path / "modes.json", [])


def test_it_reads_modes_as_they_are_written(tmp_path):
    (tmp_path / "modes.json").write_text(json.dumps(data := {"modes": {"a": "audit"}, "exceptions": [EXCEPTION]}))
    assert ModesFile(tmp_path / "modes.json", []).current.as_json() == data


def test_a_misspelt_capability_in_the_modes_is_named(tmp_path, caplog):
    (tmp_path / "modes.json").write_text('{"modes": {"hygg": "warn", "hyg": "warn"}}')

    ModesFile(tmp_path / "modes.json", ["hyg"])

    assert [each.args[1] for each in caplog.records] == ["hygg"]
