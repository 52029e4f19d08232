import os
import signal
import sys

import pytest

from pilotage.local.children import ChildError, Children, supervise
from tests.support.access import eventually
from tests.support.server import Command

# The child ignores polite signals and has a child of its own.
PARENT = """
import os, signal
from pilotage.local.children import Children, supervise, until_stopped
from pilotage.scratch import scratch_folder

signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may run under nohup.
with until_stopped(), scratch_folder("scratch-") as folder, Children(folder, grace=0.1) as children:
    script = "trap '' TERM INT HUP; sleep 600 & echo started; wait"
    children.start("stubborn", ["/bin/sh", "-c", script], os.environ, logged=False)
    supervise(children)
"""


@pytest.fixture
def parent(tmp_path):
    with Command([sys.executable, "-c", PARENT], tmp_path, {}) as command:
        command.expect("started")
        yield command


def sleepers(command):
    return {pid for pid, line in command.processes().items() if line == "sleep 600"}


@pytest.mark.parametrize(
    ("how", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_nothing_outlives_the_parent(parent, tmp_path, how, status):
    eventually(lambda: sleepers(parent))
    assert list(tmp_path.glob("scratch-*"))

    assert parent.stop(how) == status

    eventually(lambda: not parent.processes())
    assert not list(tmp_path.glob("scratch-*"))


def test_a_child_that_dies_is_started_again_without_its_orphans(parent):
    (orphan,) = eventually(lambda: sleepers(parent))

    os.kill(os.getpgid(orphan), signal.SIGKILL)

    parent.expect(r"stubborn ended with status -9; starting it again.\nstarted")
    eventually(lambda: len(sleepers(parent)) == 1 and orphan not in sleepers(parent))


def test_a_child_that_cannot_stay_up_stops_everything_with_its_log(tmp_path):
    with Children(tmp_path) as children:
        children.start("broken", ["/bin/sh", "-c", "echo no space left; exit 3"], {})

        with pytest.raises(ChildError, match=r"broken keeps ending, last with status 3\. .*broken.log:\nno space left"):
            supervise(children)


def test_a_child_that_ends_while_starting_is_reported_with_its_log(tmp_path):
    with Children(tmp_path) as children:
        child = children.start("broken", ["/bin/sh", "-c", "echo bad flag >&2; exit 2"], {})

        with pytest.raises(ChildError, match=r"broken ended with status 2\. .*\nbad flag"):
            children.wait_for(child, lambda: False)
