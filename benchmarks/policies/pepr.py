"""Pepr from npm, on loopback, with a stand-in for its cluster.

Pepr answers only once it has loaded its store, and by default writes that to whichever cluster it can find. So it gets
an environment and a kubeconfig that name nothing but the stand-in, and Node lets it read nothing but its own folder.
"""

import contextlib
import json
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from pilotage import programs
from pilotage.errors import PilotageError
from pilotage.local.children import Child, Children
from pilotage.local.ports import LOOPBACK

VERSION = "1.1.4"
NODE = programs.Package("nodejs", "24.16.0")


@contextlib.contextmanager
def running_pepr(children: Children, folder: Path, port: int, token: str) -> Iterator[Child]:
    """`folder` holds the certificates, and becomes Pepr's own."""
    binaries = programs.install(NODE, programs.programs_folder()) / "bin"
    shutil.copytree(_installed(binaries) / "node_modules", folder / "node_modules", symlinks=True)
    shutil.copy(Path(__file__).with_name("hygiene.js"), folder)
    with _standing_in(folder) as server:
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "stub",
            "clusters": [{"name": "stub", "cluster": {"server": server, "certificate-authority": "ca.crt"}}],
            "users": [{"name": "stub", "user": {"token": "unused"}}],
            "contexts": [{"name": "stub", "context": {"cluster": "stub", "user": "stub"}}],
        }
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
        environment = {
            "HOME": str(folder),
            "KUBECONFIG": str(folder / "kubeconfig"),
            "SSL_KEY_PATH": str(folder / "server.key"),
            "SSL_CERT_PATH": str(folder / "server.crt"),
            "PEPR_API_PATH": token,
            "LOG_LEVEL": "warn",
        }
        command = [str(binaries / "node"), "--permission", f"--allow-fs-read={folder}", "hygiene.js", str(port)]
        yield children.start("pepr", command, environment, cwd=folder)


def _installed(binaries: Path) -> Path:
    prefix = programs.programs_folder() / f"pepr-{VERSION}"
    if not prefix.is_dir():
        print(f"Installing pepr {VERSION} into {prefix.parent} (once)", file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(prefix=".installing-", dir=prefix.parent) as scratch:
            staged = Path(scratch) / "pepr"
            options = ["--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", f"--prefix={staged}"]
            environment = os.environ | {"PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}"}
            command = [str(binaries / "npm"), "install", *options, f"pepr@{VERSION}"]
            if subprocess.run(command, env=environment, cwd=scratch, stdout=sys.stderr).returncode:
                raise PilotageError("npm could not install Pepr. Its output is above.")
            staged.rename(prefix)
    return prefix


@contextlib.contextmanager
def _standing_in(folder: Path) -> Iterator[str]:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.crt", folder / "server.key")
    with ThreadingHTTPServer((LOOPBACK, 0), _EmptyStores) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"https://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


class _EmptyStores(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        if query.get("watch"):
            self.end_headers()
            self.rfile.read()  # Until Pepr hangs up.
            return
        listed = query.get("fieldSelector", "").removeprefix("metadata.name=")
        name = listed or url.path.rpartition("/")[2]
        metadata = {"name": name, "namespace": "pepr-system", "uid": name, "resourceVersion": "1"}
        store = {"apiVersion": "pepr.dev/v1", "kind": "PeprStore", "metadata": metadata, "data": {}}
        body = json.dumps({"metadata": {"resourceVersion": "1"}, "items": [store]} if listed else store).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_PATCH = do_GET  # noqa: N815
