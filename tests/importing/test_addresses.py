import pytest

from pilotage.importing.flux.own import without_credentials


@pytest.mark.parametrize(
    ("url", "bare"),
    [
        ("https://git.example:8443/a/b.git", "https://git.example:8443/a/b.git"),
        ("git@git.example:a/b.git", "git@git.example:a/b.git"),
        ("ssh://git:pw@git.example/a", "ssh://git@git.example/a"),
        ("ssh://me@corp:pw@git.example/a", "ssh://me@corp@git.example/a"),
        ("https://u:12/ab@git.example/a", "https://git.example/a"),
        ("https://tok#en@git.example/a#b", "https://git.example/a"),
        ("https://git.example/a?token=x@y", "https://git.example/a"),
    ],
)
def test_an_address_loses_its_credentials(url, bare):
    assert without_credentials(url) == bare
