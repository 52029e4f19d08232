"""An export as a file, for pages and the API alike. The names are fixed, so no user's text reaches a header."""

from django.http import HttpResponse

from apps.clusters.actions import exports
from apps.clusters.downloads import attachment
from pilotage.flux import files
from pilotage.flux.model import Export
from pilotage.sources.archive import write_archive

GZIP = "application/gzip"


def as_stream(export: Export) -> HttpResponse:
    return attachment(exports.Export("flux.yaml", files.stream(export)))


def as_archive(export: Export) -> HttpResponse:
    disposition = {"Content-Disposition": 'attachment; filename="flux.tar.gz"'}
    return HttpResponse(write_archive(files.layout(export), "flux"), GZIP, headers=disposition)
