"""Which files of a tree are the project's documents."""

import posixpath
import re
from pathlib import PurePosixPath

from pilotage.project.places import Place
from pilotage.project.problems import Report
from pilotage.sources.tree import Tree

YAML_SUFFIXES = (".yaml", ".yml")
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
TEMPLATES = "templates"
CLUSTERS = "clusters"
PROFILES = "profiles"
POLICIES = "policies"
GROUPS = "groups"

_SOPS_MAC = re.compile(rb"""mac"?(?:=|: *["']?)ENC\[AES256_GCM,""")


def is_value_file(content: bytes) -> bool:
    """Whether a file is one of values that sops encrypted, and so neither a document of ours nor a manifest."""
    return bool(_SOPS_MAC.search(content)) and not re.search(rb'(?m)^(\xef\xbb\xbf|\t")?apiVersion"?:', content)


def find(tree: Tree, stem: str, report: Report) -> str | None:
    """Return the file `stem.yaml` or `stem.yml`. Having both is an error."""
    found = [stem + suffix for suffix in YAML_SUFFIXES if stem + suffix in tree]
    for second in found[1:]:
        report.add(Place(second).error(f"{found[0]} exists too. Keep only one of the two."))
    return found[0] if found else None


def template_files(tree: Tree, report: Report, top: str = TEMPLATES) -> list[str]:
    """A template may lie at any depth, but not inside another."""
    names = {"template" + suffix for suffix in YAML_SUFFIXES}
    folders = {PurePosixPath(path).parent for path in tree.under(top) if posixpath.basename(path) in names}
    outermost = sorted(folder for folder in folders if folders.isdisjoint(folder.parents))
    return [file for folder in outermost if (file := find(tree, f"{folder}/template", report))]


def cluster_files(tree: Tree, report: Report) -> list[str]:
    files = []
    for name in sorted({path.split("/")[1] for path in tree.under(CLUSTERS)}):
        folder = f"{CLUSTERS}/{name}"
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
    return [
        path
        for path in tree.under(folder)
        if path.endswith(YAML_SUFFIXES) and (posixpath.dirname(path) or ".") == folder and not is_value_file(tree[path])
    ]
