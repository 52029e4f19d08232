import queue

import pytest

from pilotage.policy import Event
from pilotage.policy.runtime import queues
from tests.support.policy_reviews import thing
from tests.support.policy_server import PATIENCE


class Handler:
    """Each call waits for the test to say how it ends."""

    def __init__(self):
        self._calls, self.results = queue.SimpleQueue(), queue.SimpleQueue()

    def __call__(self, event):
        self._calls.put((event.phase, event.object["metadata"]["uid"], event.attempt))
        return self.results.get(timeout=PATIENCE)

    def called(self):
        return self._calls.get(timeout=PATIENCE)

    def then(self, is_done):
        self.results.put(is_done)
        return self.called()


@pytest.fixture
def handler():
    return Handler()


@pytest.fixture
def add(handler):
    work = queues.Queues(2)
    yield lambda phase, uid, name="web": work.add("key", handler, Event(phase, thing(name=name, uid=uid)))
    handler.results.put(True)
    work.stop(PATIENCE)


def test_an_object_made_anew_waits_for_the_retries_of_the_one_it_replaces(handler, add, monkeypatch):
    monkeypatch.setattr(queues, "FIRST_RETRY_SECONDS", 0.01)
    add("DELETED", "old")
    add("ADDED", "new")
    add("MODIFIED", "new")
    calls = [handler.called(), handler.then(False), handler.then(False), handler.then(True)]
    assert calls == [("DELETED", "old", 1), ("DELETED", "old", 2), ("DELETED", "old", 3), ("ADDED", "new", 1)]


def test_a_retry_holds_up_no_other_object_and_a_change_ends_its_wait(handler, add, monkeypatch):
    monkeypatch.setattr(queues, "FIRST_RETRY_SECONDS", 3600)
    add("ADDED", "1")
    add("ADDED", "2", "db")
    assert [handler.called(), handler.then(False)] == [("ADDED", "1", 1), ("ADDED", "2", 1)]
    add("MODIFIED", "1")
    assert handler.then(True) == ("ADDED", "1", 1)
