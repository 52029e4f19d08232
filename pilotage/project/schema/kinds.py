"""Every kind of document."""

from pilotage.project.schema.base import Document
from pilotage.project.schema.cluster import ClusterDocument
from pilotage.project.schema.group import GroupDocument
from pilotage.project.schema.nodes import NodeDocument, NodeListDocument, NodeProfileDocument
from pilotage.project.schema.policy import PolicyDocument
from pilotage.project.schema.project import ProjectDocument
from pilotage.project.schema.template import TemplateDocument

KINDS: dict[str, type[Document]] = {
    "Project": ProjectDocument,
    "Template": TemplateDocument,
    "Cluster": ClusterDocument,
    "Group": GroupDocument,
    "Node": NodeDocument,
    "NodeList": NodeListDocument,
    "NodeProfile": NodeProfileDocument,
    "Policy": PolicyDocument,
}
