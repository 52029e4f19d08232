import signal

import httpx
import pytest

from pilotage.local.ports import free_ports
from tests.support.access import eventually
from tests.support.server import PILOTAGE, Command, sign_in

pytestmark = pytest.mark.slow


def test_up_keeps_its_home_to_itself_and_starts_again_after_being_killed(tmp_path):
    port, other_port = free_ports(2)
    home = tmp_path / "my home"

    def up(port):
        return Command([*PILOTAGE, "up", f"--port={port}"], tmp_path, {"PILOTAGE_HOME": home.name})

    with up(port) as first:
        url = first.expect(r"running at (\S+)")[1]
        password = first.expect(r"(?i)password:\s+(\S+)")[1]
        assert url == f"http://127.0.0.1:{port}"
        assert httpx.get(f"{url}/healthz").status_code == 200

        with up(other_port) as second:
            second.expect(f"already running on {home}")
            assert second.process.wait() == 1

        first.stop(signal.SIGKILL)
        eventually(lambda: not first.processes())

    with up(port) as again:
        again.expect("running at")
        with sign_in(url, password) as browser:
            assert browser.get("/").status_code == 200

        assert again.stop(signal.SIGTERM) == 0
        eventually(lambda: not again.processes())

    assert "password" not in again.output.lower()
    assert not [log for log in home.glob("logs/*.log") if password in log.read_text()]
