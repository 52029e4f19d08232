from apps.projects.models.credential import Credential
from apps.projects.models.project import NAME_LENGTH, Build, Project, ProjectQuerySet, Revision, Template, VersionEntry
from apps.projects.models.source import Source, SourceRevision

__all__ = [
    "NAME_LENGTH",
    "Build",
    "Credential",
    "Project",
    "ProjectQuerySet",
    "Revision",
    "Source",
    "SourceRevision",
    "Template",
    "VersionEntry",
]
