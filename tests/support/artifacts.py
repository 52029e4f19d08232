"""Artifacts pushed and signed by the real flux and cosign, which can reach nothing but loopback."""

import functools
import hashlib
import json
import os
import subprocess

import httpx
from cryptography.hazmat.primitives import serialization

from pilotage.programs import Package, Program, provide

PROGRAMS = {
    "flux": Program(Package("flux", "2.8.8"), (2, 4)),
    "cosign": Program(Package("cosign", "3.0.4"), (3, 0), ("version",)),
}
MANIFEST = "application/vnd.oci.image.manifest.v1+json"

# There is no such port. Go sends nothing for loopback through a proxy.
_NO_NETWORK = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:65536")


@functools.cache
def _program(name):
    return provide(name, PROGRAMS[name])


def run_program(name, folder, *arguments):
    environment = {"HOME": str(folder), "KUBECONFIG": os.devnull, "COSIGN_PASSWORD": "", **_NO_NETWORK}
    command = [_program(name), *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def flux_push(folder, image, files, *options, revision="main@sha1:" + "a" * 40):
    """Push files to `host/path:tag`, and return the digest."""
    for path, text in files.items():
        (folder / "content" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "content" / path).write_text(text)
    options = ("--path=content", "--source=local", f"--revision={revision}", "--output=json", *options)
    return json.loads(
        run_program("flux", folder, "push", "artifact", f"oci://{image}", "--insecure-registry", *options)
    )["digest"]


def push_layers(image, tag, *layers):
    """Each layer is its content, media type and annotations. Return the manifest's digest."""

    def described(content, kind, annotations):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        call(image, "POST", f"blobs/uploads/?digest={digest}", content=content)
        return {"mediaType": kind, "digest": digest, "size": len(content), "annotations": annotations}

    config = described(b"{}", "application/vnd.oci.empty.v1+json", {})
    return push_manifest(image, tag, {"config": config, "layers": [described(*layer) for layer in layers]})


def push_manifest(image, tag, content):
    content = {"schemaVersion": 2, "mediaType": MANIFEST, **content}
    headers = {"Content-Type": content["mediaType"]}
    return call(image, "PUT", f"manifests/{tag}", json=content, headers=headers).headers["Docker-Content-Digest"]


def call(image, method, route, **options):
    host, _, path = image.partition("/")
    with httpx.Client(trust_env=False, verify=False) as client:
        return client.request(method, f"http://{host}/v2/{path}/{route}", **options).raise_for_status()


class Signer:
    def __init__(self, folder, key):
        self._folder = folder
        pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        (folder / "key.pem").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
        run_program("cosign", folder, "import-key-pair", "--key=key.pem", "--output-key-prefix=cosign", "--yes")
        self.public_key = (folder / "cosign.pub").read_text()

    def sign(self, reference, layout, *options):
        """`layout` is 2 for a .sig tag, or 3 for a bundle."""
        self._cosign("sign", f"--new-bundle-format={layout == 3}", *options, reference)

    def attest(self, reference):
        (self._folder / "report.json").write_text('{"passed": false}')
        self._cosign("attest", "--predicate=report.json", "--type=https://example.com/scan", reference)

    def _cosign(self, verb, *arguments):
        offline = ("--use-signing-config=false", "--tlog-upload=false", "--allow-http-registry")
        run_program("cosign", self._folder, verb, "--key=cosign.key", "--yes", *offline, *arguments)
