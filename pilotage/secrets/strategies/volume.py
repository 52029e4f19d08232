"""Keys as read-only files in a folder."""

import hashlib
import posixpath
import re

from pydantic import Field

from pilotage.objects import Manifest, canonical, dig
from pilotage.secrets.extensions import Options
from pilotage.secrets.strategy import Delivery, Strategy
from pilotage.secrets.workloads import Target


class VolumeOptions(Options):
    mount_path: str = Field(
        pattern=r"^/+[^/:\x00-\x1f][^:\x00-\x1f]*$",
        title="Mount path",
        description="The folder that holds a file for each key, such as /etc/tls.",
    )
    mode: str = Field(
        default="", pattern=r"^(0?[0-7]{3})?$", title="File mode", description="In octal, such as 0400. If empty, 0644."
    )


class Volume(Strategy[VolumeOptions]):
    name = "volume"
    title = "Files in a volume"
    options_model = VolumeOptions

    def keys_used(self, delivery: Delivery) -> tuple[str, ...] | None:
        return None if delivery.whole or not delivery.keys else delivery.keys

    def apply(self, delivery: Delivery, target: Target) -> None:
        source: Manifest = {"secretName": delivery.secret_name}
        if keys := self.keys_used(delivery):
            source["items"] = [{"key": key, "path": key} for key in keys]
        if self.options.mode:
            source["defaultMode"] = int(self.options.mode, 8)
        label = re.sub(r"[^a-z0-9]", "-", delivery.secret_name)[:54]
        name = f"{label}-{hashlib.sha256(canonical(source)).hexdigest()[:8]}"
        path = _folder(self.options.mount_path)
        mount = {"name": name, "mountPath": path, "readOnly": True}
        what = f"the mount path {path}"
        target.add(target.container, "volumeMounts", mount, lambda each: _folder(dig(each, "mountPath")), what)
        volume = {"name": name, "secret": source}
        target.add(target.pod, "volumes", volume, lambda each: dig(each, "name"), f"the volume `{name}`")


def _folder(path: object) -> str:
    return posixpath.normpath("/" + str(path).lstrip("/"))
