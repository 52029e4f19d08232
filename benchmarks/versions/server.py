"""Tags in linked pages, and the files of a folder, over TLS. Run as `server.py PORT FOLDER TAGS`.

crane's own registry gives no link to a next page, so `crane ls` would read only the first 1,000 tags from it.
"""

import functools
import json
import ssl
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PAGE_SIZE = 1000


@functools.cache
def tags_of(repository: str, count: int) -> list[str]:
    """Each repository, `app0` and so on, has versions of its own in four variants."""
    versions = (f"{int(repository.removeprefix('app')) + n // 100}.{n // 10 % 10}.{n % 10}" for n in range(count // 4))
    return sorted(version + variant for version in versions for variant in ("", "-alpine", "-slim", "-rc.1"))


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if not url.path.startswith("/v2/"):
            super().do_GET()
            return
        self.send_response(200)
        body = b"{}"
        if repository := url.path.split("/")[2]:
            tags, last = tags_of(repository, int(sys.argv[3])), dict(parse_qsl(url.query)).get("last")
            start = tags.index(last) + 1 if last else 0
            page = tags[start : start + PAGE_SIZE]
            body = json.dumps({"name": repository, "tags": page}).encode()
            if start + PAGE_SIZE < len(tags):
                self.send_header("Link", f'<{url.path}?last={page[-1]}&n={PAGE_SIZE}>; rel="next"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.crt", folder / "server.key")
    server = _Server(("127.0.0.1", int(sys.argv[1])), functools.partial(_Handler, directory=folder / "public"))
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.serve_forever()
