"""Template and version-entry rows, made to match a project's files. A row whose name stays keeps its id."""

from collections.abc import Iterator

from apps.base.rows import match_rows
from apps.projects.models import Project, Template, VersionEntry
from pilotage.project import model
from pilotage.project.schema.substitutions import Versioned

_ENTRY_FIELDS = ["kind", "follows", "default", "constraint", "tag_pattern", "exclude_prerelease"]


def index_templates(project: Project, files: model.Project) -> None:
    wanted = [
        Template(
            project=project,
            name=template.name,
            folder=template.folder,
            kustomizations=[kustomization.name for kustomization in template.kustomizations],
        )
        for template in files.templates.values()
    ]
    match_rows(project.templates.all(), wanted, key=["name"], fields=["folder", "kustomizations"])
    entries = [entry for row in wanted for entry in _version_entries(row, files.templates[row.name])]
    existing = VersionEntry.objects.filter(template__project=project)
    match_rows(existing, entries, key=["template_id", "name"], fields=_ENTRY_FIELDS)


def _version_entries(row: Template, template: model.Template) -> Iterator[VersionEntry]:
    """Older projects declare them among a kustomization's substitutions. The first declaration of a name counts."""
    substitutions = [each for kustomization in template.kustomizations for each in kustomization.substitutions]
    seen = set()
    for entry in (*template.document.spec.versions, *substitutions):
        if isinstance(entry, Versioned) and entry.name not in seen:
            seen.add(entry.name)
            kind, follows = _followed(entry)
            yield VersionEntry(
                template=row,
                name=entry.name,
                kind=kind,
                follows=follows,
                default="" if template.variables[entry.name].is_secret else entry.default or "",
                constraint=entry.constraint or "",
                tag_pattern=entry.tag_pattern or "",
                exclude_prerelease=entry.exclude_prerelease,
            )


def _followed(entry: Versioned) -> tuple[VersionEntry.Kind, str]:
    if entry.registry:
        return VersionEntry.Kind.IMAGE, entry.registry.image
    if entry.helm:
        address = entry.helm.oci or entry.helm.repository or ""
        return VersionEntry.Kind.CHART, f"{address.rstrip('/')}/{entry.helm.chart}"
    return VersionEntry.Kind.CHART if getattr(entry, "type", "") == "helm" else VersionEntry.Kind.IMAGE, ""
