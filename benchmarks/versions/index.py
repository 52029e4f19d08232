"""A Helm index of a given size, laid out as `helm repo index` writes one."""

import hashlib
from pathlib import Path

VERSIONS = [f"{n // 100}.{n // 10 % 10}.{n % 10}" for n in reversed(range(500))]

_ENTRY = """\
  - annotations:
      category: Infrastructure
      images: |
        - name: {chart}
          image: registry.example.com/library/{chart}:{version}-debian-12-r0
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: {version}
    created: "2024-05-06T07:08:09.123456789Z"
    dependencies:
    - name: common
      repository: oci://registry.example.com/charts
      version: 2.x.x
    description: A chart that deploys {chart}, with its service, its ingress and
      the rules by which it is monitored.
    digest: {digest}
    home: https://example.com/{chart}
    keywords:
    - database
    - cache
    maintainers:
    - name: Example
      url: https://example.com/charts
    name: {chart}
    urls:
    - https://charts.example.com/{chart}-{version}.tgz
    version: {version}
"""


def write_index(path: Path, size: int) -> str:
    """Return the name of the last chart, which cannot be found without reading the whole file."""
    with path.open("w") as file:
        file.write("apiVersion: v1\nentries:\n")
        count = 0
        while file.tell() < size:
            chart, count = f"chart{count:04}", count + 1
            file.write(f"  {chart}:\n")
            for version in VERSIONS:
                digest = hashlib.sha256(f"{chart}{version}".encode()).hexdigest()
                file.write(_ENTRY.format(chart=chart, version=version, digest=digest))
    return chart
