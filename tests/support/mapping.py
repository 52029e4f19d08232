"""Connectors and mappings for the `site` fixture, set up through the REST API."""

import base64

from django.utils import timezone

from apps.projects.models import Project
from apps.secrets.models import Use
from tests.support.plans import secret


def add_connector(site, type_, config, name=None, **fields):
    if not Project.objects.filter(name="shop").exists():
        assert site.client.post("projects/", {"name": "shop"}).status_code == 201
    fields = fields if "grants" in fields else {"projects": ["shop"], **fields}
    response = site.client.post("connectors/", {"name": name or type_, "type": type_, "config": config, **fields})
    assert response.status_code == 201, response.json()


def map_secrets(site, secrets, injections=(), *, provider=None, name="shop", scope=None):
    """Make or replace a manager whose one provider is the Secret `keys`."""
    body = {
        "name": name,
        **(scope or {"project": "shop"}),
        "providers": [{"name": "keys", "secret_name": "keys", "namespace": site.namespace, **(provider or {})}],
        "secrets": list(secrets),
        "injections": list(injections),
    }
    exists = site.client.get(f"managers/{name}/").status_code == 200
    response = site.client.put(f"managers/{name}/", body) if exists else site.client.post("managers/", body)
    assert response.status_code in (200, 201), response.json()


def in_doppler(key, **fields):
    """A variable's declaration."""
    return {"type": "doppler", "project": "shop", "config": "prd", "secret": key, **fields}


def from_doppler(name, **fields):
    """A mapped secret."""
    return {"name": name, "connector": "doppler", "path": "shop/prd", **fields}


def live_values(site, name="keys"):
    return {key: base64.b64decode(value) for key, value in site.live(secret(name))["data"].items()}


def uses(site):
    return {each["name"]: each for each in site.listed("secrets/")}


def interval_passes(site):
    """Let every secret fall due and be read, and return the plans that come of it."""
    site.sweep()
    start = timezone.now()
    Use.objects.filter(connector__isnull=False).update(due_at=start)
    before = len(site.quiet())
    site.sweep()
    assert not Use.objects.filter(due_at__lte=start).exists()
    site.sweep()
    return site.quiet()[before:]
