"""Which files of a tree are the project's documents."""

import posixpath
import re
from functools import lru_cache
from pathlib import PurePosixPath

from pilotage import kyaml
from pilotage.objects import dig
from pilotage.project.mounts import folder_of
from pilotage.project.places import Place
from pilotage.project.problems import Report
from pilotage.sources.collecting import PROJECT_FILES
from pilotage.sources.kustomization import KUSTOMIZATION_NAMES as KUSTOMIZATION_NAMES
from pilotage.sources.tree import Tree

YAML_SUFFIXES = (".yaml", ".yml")
TEMPLATES = "templates"
CLUSTERS = "clusters"
PROFILES = "profiles"
POLICIES = "policies"
GROUPS = "groups"
IN_SOURCE = "source:"

_SOPS_MAC = re.compile(rb"""mac"?(?:=|: *["']?)ENC\[AES256_GCM,""")


def is_value_file(content: bytes) -> bool:
    """Whether a file is one of values that sops encrypted, and so neither a document of ours nor a manifest."""
    return bool(_SOPS_MAC.search(content)) and not re.search(rb'(?m)^(\xef\xbb\xbf|\t")?apiVersion"?:', content)


def in_source(path: str) -> str:
    """Return where `source:NAME/folder` is mounted, or nothing if it leaves that source."""
    name, _, rest = path.removeprefix(IN_SOURCE).partition("/")
    located = posixpath.normpath(f"{folder_of(name)}/{rest}")
    return located if f"{located}/".startswith(f"{folder_of(name)}/") else ""


def is_ignored(tree: Tree, path: str) -> bool:
    """Whether the project's `ignore` says that a file or a folder holds none of its documents."""
    ignored = _ignored(next((tree[name] for name in PROJECT_FILES if name in tree), b""))
    return path not in PROJECT_FILES and f"{path}/".startswith(ignored)


@lru_cache(4)
def _ignored(project_file: bytes) -> tuple[str, ...]:
    """The file's faults are reported when it is read as a whole."""
    try:
        paths = dig([each.value for each in kyaml.documents(project_file, str)], 0, "spec", "ignore")
    except kyaml.YamlError:
        return ()
    texts = [each for each in paths if isinstance(each, str)] if isinstance(paths, list) else []
    located = (in_source(each) if each.startswith(IN_SOURCE) else each for each in texts)
    return tuple(f"{posixpath.normpath(each.strip('/'))}/" for each in located)


def find(tree: Tree, stem: str, report: Report) -> str | None:
    """Return the file `stem.yaml` or `stem.yml`. Having both is an error."""
    found = [stem + suffix for suffix in YAML_SUFFIXES if stem + suffix in tree]
    found = [path for path in found if not is_ignored(tree, path)]
    for second in found[1:]:
        report.add(Place(second).error(f"{found[0]} exists too. Keep only one of the two."))
    return found[0] if found else None


def template_files(tree: Tree, report: Report, top: str = TEMPLATES) -> list[str]:
    """A template may lie at any depth, but not inside another."""
    names = {"template" + suffix for suffix in YAML_SUFFIXES}
    files = (path for path in tree.under(top) if posixpath.basename(path) in names)
    folders = {PurePosixPath(path).parent for path in files if not is_ignored(tree, path)}
    outermost = sorted(folder for folder in folders if folders.isdisjoint(folder.parents))
    return [file for folder in outermost if (file := find(tree, f"{folder}/template", report))]


def cluster_files(tree: Tree, report: Report) -> list[str]:
    files = []
    for name in sorted({path.split("/")[1] for path in tree.under(CLUSTERS)}):
        folder = f"{CLUSTERS}/{name}"
        if is_ignored(tree, folder):
            continue
        if not tree.is_folder(folder):
            if name.endswith(YAML_SUFFIXES) and not is_value_file(tree[folder]):
                message = f"This file is not read. If it is a cluster, move it to {CLUSTERS}/NAME/cluster.yaml."
                report.add(Place(folder).warning(message))
        elif file := find(tree, f"{folder}/cluster", report):
            files.append(file)
        elif not name.startswith(".") and not _holds_only_values(tree, folder):
            message = f"The folder {folder} has no cluster.yaml. Add one, or move the folder out of {CLUSTERS}/."
            report.add(Place(f"{folder}/cluster.yaml").error(message))
    return files


def _holds_only_values(tree: Tree, folder: str) -> bool:
    return all(is_value_file(tree[path]) or posixpath.basename(path) == ".sops.yaml" for path in tree.under(folder))


def yaml_files(tree: Tree, folder: str) -> list[str]:
    """Return the YAML files that lie directly in a folder, sorted, without files of encrypted values."""
    files = (path for path in tree.under(folder) if (posixpath.dirname(path) or ".") == folder)
    return [
        path
        for path in files
        if path.endswith(YAML_SUFFIXES) and not is_value_file(tree[path]) and not is_ignored(tree, path)
    ]
