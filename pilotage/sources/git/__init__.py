"""Reading from git repositories and pushing to them, with the real git program."""

from pilotage.sources.git.names import check_branch
from pilotage.sources.git.origin import GitOrigin
from pilotage.sources.git.pushing import Pushed, push_change

__all__ = ["GitOrigin", "Pushed", "check_branch", "push_change"]
