"""Reading the folder `policies`, which a project may also use for manifests such as Kyverno's or NetworkPolicies."""

import posixpath
import re

from pilotage.project import layout
from pilotage.project.checks.common import check_unique
from pilotage.project.checks.policies import check_policy
from pilotage.project.documents import validate
from pilotage.project.model import Policy
from pilotage.project.places import Place
from pilotage.project.problems import Report
from pilotage.project.schema.kinds import KINDS
from pilotage.project.schema.policy import PolicyDocument
from pilotage.project.yaml_reader import read_documents
from pilotage.sources.tree import Tree

_OUR_HEADER = re.compile(rb"""(?m)^\W*apiVersion\W+kustodian\.io/""")
_WORTH_READING = re.compile(rb"kustodian\.io/|pack|validations")


def read_policies(tree: Tree, report: Report) -> dict[str, Policy]:
    policies = []
    for file in tree.under(layout.POLICIES):
        if not file.endswith(layout.YAML_SUFFIXES) or layout.is_ignored(tree, file):
            continue
        if posixpath.dirname(file) == layout.POLICIES:
            places = _our_documents(file, tree[file], report)
            policies += [policy for place in places if (policy := read_policy(place, report))]
        elif places := _our_documents(file, tree[file], Report()):
            report.add(places[0].warning(f"This policy is not read. Move its file directly into {layout.POLICIES}/."))
    report.extend(check_unique("policy name", ((each.name, each.place.at("metadata", "name")) for each in policies)))
    return {each.name: each for each in policies}


def read_policy(place: Place, report: Report) -> Policy | None:
    document = validate(place, {"Policy": PolicyDocument}, report)
    if document is None:
        return None
    report.extend(check_policy(document.spec, place.at("spec")))
    return Policy(place, document)


def _our_documents(file: str, content: bytes, report: Report) -> list[Place]:
    """The faults of a file count only if it holds a policy."""
    letters = content.replace(b"\0", b"")  # As UTF-16 has them.
    if not _WORTH_READING.search(letters):
        return []
    faults = Report()
    places = read_documents(file, content, faults)
    ours = [place for place in places or () if _is_meant_as_policy(place)]
    if ours or (places is None and _OUR_HEADER.search(letters)):
        report.extend(faults.problems)
    return ours


def _is_meant_as_policy(place: Place) -> bool:
    """A slip in the header must be reported, or the policy would silently not run."""
    kind = str(place.at("kind").data)
    if str(place.at("apiVersion").data).startswith("kustodian.io/"):
        return kind == "Policy" or kind not in KINDS
    return kind == "Policy" and any(place.at("spec", key).data for key in ("pack", "validations"))
