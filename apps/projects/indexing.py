"""Template and version-entry rows, made to match a project's files. A row whose name stays keeps its id."""

from collections.abc import Iterator

from apps.base.rows import match_rows
from apps.projects.models import Project, Template, VersionEntry
from pilotage.project import model
from pilotage.project.version_entries import Entry, entries_of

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
    for entry in entries_of(template):
        kind, follows = _followed(entry)
        variable = template.variables[entry.name]
        default = entry.literal.value if entry.literal else entry.declaration.default
        yield VersionEntry(
            template=row,
            name=entry.name,
            kind=kind,
            follows=follows,
            default="" if variable.is_secret else default or "",
            constraint=entry.rule.constraint,
            tag_pattern=entry.rule.tag_pattern,
            exclude_prerelease=entry.rule.exclude_prerelease,
        )


def _followed(entry: Entry) -> tuple[VersionEntry.Kind, str]:
    if entry.image:
        return VersionEntry.Kind.IMAGE, entry.image
    if chart := entry.declaration.helm:
        return VersionEntry.Kind.CHART, f"{(chart.oci or chart.repository or '').rstrip('/')}/{chart.chart}"
    is_chart = getattr(entry.declaration, "type", "") == "helm"
    return VersionEntry.Kind.CHART if is_chart else VersionEntry.Kind.IMAGE, ""
