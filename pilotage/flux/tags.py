"""The tag under which a project's folder is published, and what git says of that folder."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from pilotage.flux.model import FluxError
from pilotage.flux.source import checked_tag, followed_tag, oci_of
from pilotage.programs import locate
from pilotage.project.model import Cluster

_SHORT = 7


class Checkout(NamedTuple):
    """`commit` is empty outside a repository, and `version`, the nearest tag, where there is none."""

    commit: str
    version: str
    has_changes: bool


def checkout_of(folder: Path) -> Checkout:
    def git(*arguments: str) -> str:
        command = [str(locate("git")), "-c", "core.fsmonitor=false", *arguments]
        environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
        return "" if done.returncode else done.stdout.decode(errors="replace").strip()

    if not (commit := git("rev-parse", "--verify", "HEAD")):
        return Checkout("", "", has_changes=False)
    return Checkout(commit, git("describe", "--tags", "--abbrev=0"), bool(git("status", "--porcelain", "--", ".")))


def strategy_tag(cluster: Cluster, checkout: Checkout) -> str:
    strategy = oci_of(cluster).tag_strategy
    if strategy in ("cluster", "manual"):
        return checked_tag(followed_tag(cluster))
    if not (checkout.version if strategy == "version" else checkout.commit):
        lack = "its git history has no tag. Tag a commit" if checkout.commit else "it is in no git commit. Commit it"
        raise FluxError(
            f"The cluster {cluster.name} has the tag strategy {strategy}, which names the artifact after the project's "
            f"folder, and {lack}, or give --tag."
        )
    # As Helm does, since a tag cannot hold the `+` of a version's build.
    return (
        checked_tag(checkout.version.replace("+", "_")) if strategy == "version" else f"sha1-{checkout.commit[:_SHORT]}"
    )
