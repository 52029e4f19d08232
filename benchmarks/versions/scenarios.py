"""Both sides are whole processes, timed from their start, and both must find exactly what the server has."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import delay, report
from benchmarks.scenarios import Options, Timings
from benchmarks.versions import server
from benchmarks.versions.index import VERSIONS, write_index
from pilotage import programs
from pilotage.errors import PilotageError
from pilotage.local.certificates import write_certificates
from pilotage.local.children import Children, python_module
from pilotage.local.ports import LOOPBACK, free_ports
from pilotage.outbound import HOSTS_SETTING
from pilotage.scratch import scratch_folder

REPOSITORIES = 200
TAGS = 2000
ROUND_TRIP = 0.02
TIMES_FASTER = 5
INDEX_MB = 100
MOST_MB = 150

HELM = programs.Program(programs.Package("kubernetes-helm", "4.2.0"), (4, 0), ("version",))


class _Run(NamedTuple):
    output: str
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class _Site:
    folder: Path
    host: str

    def run(self, *command: str | Path) -> _Run:
        environment = {
            "HOME": str(self.folder),
            "SSL_CERT_FILE": str(self.folder / "ca.crt"),
            "PYTHONPATH": str(Path(delay.__file__).parents[1]),
            HOSTS_SETTING: LOOPBACK,
        }
        start = time.perf_counter()
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise PilotageError(f"{command[0]} failed. Its output is above.")
        return _Run(output, time.perf_counter() - start, usage.ru_maxrss * 1024)

    def look_up(self, kind: str, expected: dict[str, list[str]]) -> _Run:
        """A child's `ru_maxrss` is at least its parent's, so the client reports its own peak."""
        client = python_module("benchmarks.versions.client", str(self.folder / "ca.crt"), self.host, kind, *expected)
        run = self.run(*client)
        found = json.loads(run.output)
        _check("Pilotage", found["tags"], expected)
        return run._replace(peak_bytes=found["peak_bytes"])


def against_crane(options: Options) -> str:
    crane, case = programs.locate("crane"), "List every tag"
    expected = {f"app{n}": server.tags_of(f"app{n}", TAGS) for n in range(REPOSITORIES)}
    ours, theirs = Timings("Pilotage"), Timings("crane")
    with _serving(ROUND_TRIP) as site:
        for _ in range(options.rounds):
            ours.add(case, site.look_up("image", expected).seconds)
            runs = [site.run(crane, "ls", f"{site.host}/{name}") for name in expected]
            _check("crane", [run.output.split() for run in runs], list(expected.values()))
            theirs.add(case, sum(run.seconds for run in runs))
    ratio = median(theirs[case]) / median(ours[case])
    row = [case, report.seconds(ours[case]), report.seconds(theirs[case]), f"{ratio:.1f}"]
    return report.table(
        f"{REPOSITORIES} repositories of {TAGS:,} tags, {ROUND_TRIP * 1000:g} ms round trip",
        ["Case", "Pilotage", "`crane ls` in a loop", "Times faster", "Target"],
        [[*row, report.verdict(str(TIMES_FASTER), ratio >= TIMES_FASTER)]],
    )


def against_helm(options: Options) -> str:
    helm, case = programs.provide("helm", HELM), "Download and read it"
    ours, theirs = Timings("Pilotage"), Timings("helm")
    our_peak = their_peak = 0.0
    with _serving(0) as site:
        chart = write_index(site.folder / "public" / "index.yaml", INDEX_MB * 10**6)
        for _ in range(options.rounds):
            run = site.look_up("chart", {chart: VERSIONS})
            peer = site.run(helm, "repo", "add", "--force-update", "large", f"https://{site.host}")
            ours.add(case, run.seconds)
            theirs.add(case, peer.seconds)
            our_peak, their_peak = max(our_peak, run.peak_bytes / 1e6), max(their_peak, peer.peak_bytes / 1e6)
    ratio = median(theirs[case]) / median(ours[case])
    memory = ["Peak memory of the process", f"{our_peak:.0f} MB", f"{their_peak:,.0f} MB"]
    return report.table(
        f"A Helm index of {INDEX_MB} MB, loopback",
        ["Case", "Pilotage", "`helm repo add`", "Times less", "Target"],
        [
            [case, report.seconds(ours[case]), report.seconds(theirs[case]), f"{ratio:.1f}", ""],
            [*memory, f"{their_peak / our_peak:.1f}", report.verdict(f"under {MOST_MB} MB", our_peak < MOST_MB)],
        ],
    )


@contextlib.contextmanager
def _serving(round_trip: float) -> Iterator[_Site]:
    port, proxy_port = free_ports(2)
    with scratch_folder("pilotage-benchmark-") as folder, Children(folder / "logs") as children:

        def start(name: str, script: str, port: int, arguments: Sequence[object]) -> None:
            child = children.start(name, [sys.executable, "-I", script, str(port), *map(str, arguments)], {})
            children.wait_for(child, lambda: _is_listening(port))

        write_certificates(folder)
        (folder / "public").mkdir()
        start("server", server.__file__, port, [folder, TAGS])
        if round_trip:
            start("delay", delay.__file__, proxy_port, [port, round_trip])
        yield _Site(folder, f"{LOOPBACK}:{proxy_port if round_trip else port}")


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _check(side: str, found: object, expected: object) -> None:
    if found != expected:
        raise PilotageError(f"{side} did not find the versions that the server has, so its time does not count.")
