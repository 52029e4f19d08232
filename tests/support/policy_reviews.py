"""Admission requests as the API server sends them, and a module's answers without a server."""

import base64
import json
import uuid

import jsonpatch

from pilotage.policy import Settings
from pilotage.policy.admission import Review
from pilotage.policy.module import Module


def thing(kind="Pod", api_version="v1", *, body=None, **metadata):
    metadata = {key: value for key, value in ({"name": "web", "namespace": "shop"} | metadata).items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **(body or {})}


def request_for(manifest, operation="CREATE", *, old=None, **fields):
    group, _, version = manifest["apiVersion"].rpartition("/")
    return {
        "uid": str(uuid.uuid4()),
        "kind": {"group": group, "version": version, "kind": manifest["kind"]},
        "operation": operation,
        "userInfo": {"username": "ada", "groups": ["developers"]},
        "object": None if operation == "DELETE" else manifest,
        "oldObject": None if operation == "CREATE" else old or manifest,
        **fields,
    }


def answer(stage, request, *capabilities, modes=None, **settings):
    return Review(Module(capabilities, Settings(**settings)), stage, request, modes).run()


def patch_of(response):
    return json.loads(base64.b64decode(response["patch"])) if "patch" in response else []


def patched(manifest, response):
    return jsonpatch.apply_patch(manifest, patch_of(response))
