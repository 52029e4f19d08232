"""Secret stores for the tests: a real Vault and the real sops, and fakes of the hosted ones over HTTP.

A test that uses `vault` carries the `slow` marker, since its program is a large download.
"""

import socket

import pytest

from tests.support.stores.doppler import FakeDoppler
from tests.support.stores.onepassword import FakeConnect
from tests.support.stores.sops import Sops
from tests.support.stores.vault import Vault, running_vault


@pytest.fixture(scope="session")
def vault_server():
    with running_vault() as server:
        yield server


@pytest.fixture
def vault(vault_server):
    """The session's Vault, with a KV 2 mount that no other test uses. It is unsealed again afterwards."""
    own = Vault(vault_server)
    yield own
    own.unseal()


@pytest.fixture
def doppler():
    with FakeDoppler() as fake:
        yield fake


@pytest.fixture
def onepassword():
    with FakeConnect() as fake:
        yield fake


@pytest.fixture
def sops(tmp_path_factory):
    return Sops(tmp_path_factory.mktemp("sops"))


@pytest.fixture
def dead_url():
    """A port that is held for the test, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
