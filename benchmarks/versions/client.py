"""Pilotage's side, in a process of its own. Run as `client CA_FILE HOST image|chart NAME...`; it prints JSON."""

import json
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential
from pilotage.remote.rests import Rests
from pilotage.versions.lookups import Query, Want, look_up
from pilotage.versions.rules import Rule
from pilotage.versions.subjects import Subject
from pilotage.versions.verdicts import judge


def main(authority: str, host: str, kind: str, *names: str) -> None:
    access = Access((Credential(address=host, authority=Path(authority).read_text()),))
    want, tags = Want("0.0.0", Rule()), {}
    subjects = {
        Subject.of_image(f"{host}/{name}") if kind == "image" else Subject.of_chart(name, f"https://{host}"): name
        for name in names
    }
    for query, listing in look_up([Query(each, access, frozenset([want])) for each in subjects], Rests()):
        if listing.error or judge(want, listing, datetime.now(UTC)).status != "outdated":
            sys.exit(listing.error or f"No newer version of {query.subject} was found.")
        tags[subjects[query.subject]] = listing.tags
    (peak,) = re.findall(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())
    print(json.dumps({"tags": tags, "peak_bytes": int(peak) * 1024}))


if __name__ == "__main__":
    main(*sys.argv[1:])
