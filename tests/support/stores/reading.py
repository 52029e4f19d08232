"""Reading through a connector as a plan does: a new one for each round, and a default that must not hide a failure."""

import traceback

import pytest

from pilotage.secrets.connector import connect
from pilotage.secrets.references import Address, MissingSecretError, Reference, SecretError, StoreError

VALUE = "hunter2-marker"
DEFAULT = "the default"
AWKWARD = {
    "LINES": "one\ntwo\r\n\tthree\n\n",
    "QUOTES": '"it\'s" `here` \\n \\',
    "DOLLARS": "$HOME ${UNSET} $$ $(id) %s {0}",
    "UNICODE": "pässwörd 密码 🔑 e\u0301 \u2028",
    "SPACES": "  # padded  ",
    "JSON": '{"a": 1.10,  "b": null}',
    "NUMBER": "007",
}
AWKWARD_BYTES = {name: text.encode() for name, text in AWKWARD.items()}
BINARY = bytes(range(256))

_CREDENTIALS = ("token", "role_id", "secret_id", "age_key", "secret_access_key", "session_token")


def address(place):
    """Parse `path#key@version`."""
    if isinstance(place, Address):
        return place
    rest, _, version = place.partition("@")
    path, _, key = rest.partition("#")
    return Address(path=path, key=key, version=version)


class Reader:
    def __init__(self, type_name, config, context=None):
        self.type, self.config, self.context = type_name, config, context

    def but(self, **settings):
        return Reader(self.type, self.config | settings, self.context)

    def open(self):
        return connect(self.type, self.config, self.context)

    def read_all(self, places, default=None):
        references = [Reference(address=address(place), default=default) for place in places]
        with self.open() as connector:
            outcomes = connector.resolve(references)
        return [outcomes[each] for each in references]

    def read(self, place):
        return self.read_all([place])[0]

    def missing(self, place):
        """Return the message for something that does not exist, which a default replaces."""
        assert self.read_all([place], DEFAULT) == [DEFAULT.encode()]
        return self._told(self.read(place), MissingSecretError)

    def failure(self, place):
        """Return the message of a failure, which no default replaces."""
        return self._told(self.read_all([place], DEFAULT)[0], StoreError)

    def refused_settings(self):
        with pytest.raises(SecretError) as caught:
            self.open()
        return self._told(caught.value, SecretError)

    def names(self, path=""):
        with self.open() as connector:
            return [str(each) for each in connector.names(path)]

    def check(self):
        with self.open() as connector:
            return connector.check()

    def _told(self, error, kind):
        assert isinstance(error, kind), error
        logged = "".join(traceback.format_exception(error))
        for hidden in (VALUE, *filter(str.strip, filter(None, map(self.config.get, _CREDENTIALS)))):
            assert hidden not in logged
        return str(error)
