"""An exported file as an answer, for pages and the API alike."""

from django.http import HttpResponse

from apps.clusters.actions.exports import Export

YAML = "application/yaml"


def attachment(export: Export) -> HttpResponse:
    disposition = {"Content-Disposition": f'attachment; filename="{export.file_name}"'}
    return HttpResponse(export.text, f"{YAML}; charset=utf-8", headers=disposition)
