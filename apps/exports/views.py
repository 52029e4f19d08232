"""A cluster's Export tab, and its downloads."""

import shlex
from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from apps.accounts.access import Right, may
from apps.base.views.listing import page_of
from apps.base.views.requests import PageRequest, refusal_as_message
from apps.clusters.views.clusters import cluster_context
from apps.clusters.views.lookups import find_cluster
from apps.exports import actions
from pilotage.errors import PilotageError
from pilotage.flux import files
from pilotage.flux.model import Export


@require_safe
def flux(request: PageRequest, name: str) -> HttpResponse:
    cluster, tag = find_cluster(request, name), request.GET.get("tag", "").strip()
    context: dict[str, Any] = cluster_context(request, cluster) | {"tag": tag}
    try:
        export = actions.export_flux(request.user, cluster, tag)
    except actions.UnfinishedError:
        return render(request, "exports/flux.html", context | {"is_unfinished": True})
    except PilotageError as error:
        return render(request, "exports/flux.html", context | {"problem": str(error)})
    texts = [(path, content.decode().removeprefix(files.HEADER)) for path, content in files.layout(export).items()]
    options = ["--cluster", cluster.declared_name, *(["--tag", tag] if tag else [])]
    context |= {
        "export": export,
        "files": page_of(request, texts),
        "command": shlex.join(["pilotage", "publish", cluster.project.name, *options]),
        "may_download_revision": may(request.user, Right.OPERATE, cluster.project),
    }
    return render(request, "exports/flux.html", context)


@require_safe
def download(request: PageRequest, name: str, as_file: Callable[[Export], HttpResponse]) -> HttpResponse:
    cluster = find_cluster(request, name)
    with refusal_as_message(request):
        return as_file(actions.export_flux(request.user, cluster, request.GET.get("tag", "").strip()))
    return redirect("exports:flux", name)
