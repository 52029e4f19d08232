"""Two webhooks with the same policies, on the same core, under the same load in turn. This needs Linux."""

import contextlib
import itertools
import os
import re
import secrets
import ssl
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

import httpx

from benchmarks import report
from benchmarks.policies import pepr, reviews
from benchmarks.policies.load import Run, load
from benchmarks.scenarios import Options
from pilotage.cli.policy.serve import TOKEN_SETTING
from pilotage.errors import PilotageError
from pilotage.local.certificates import write_certificates
from pilotage.local.children import Child, Children, python_module
from pilotage.local.ports import LOOPBACK, free_ports
from pilotage.scratch import scratch_folder

STAGES = ("mutate", "validate")
CONNECTIONS = (1, 16)
# Node compiles what is hot as it goes, so Pepr needs this long to reach its speed.
WARM_UP_SECONDS = 8
SECONDS = 3
TIMES_FASTER = 2
TIMES_SMALLER = 2

_Case = tuple[str, int]


@dataclass
class _Side:
    name: str
    child: Child
    port: int
    token: str
    tls: ssl.SSLContext
    runs: dict[_Case, list[Run]] = field(default_factory=lambda: defaultdict(list))

    def is_ready(self) -> bool:
        with contextlib.suppress(httpx.TransportError), httpx.Client(verify=self.tls, trust_env=False) as client:
            url = f"https://{LOOPBACK}:{self.port}/validate/{self.token}"
            return client.post(url, content=reviews.review(1), headers={"Content-Type": "application/json"}).is_success
        return False

    def measure(self, stage: str, connections: int, seconds: float) -> Run:
        bodies = [reviews.review(number) for number in range(reviews.COUNT)]
        run = load(self.port, self.tls, f"/{stage}/{self.token}", bodies, connections, seconds)
        if not all(reviews.is_right(stage, *answer) for answer in run.answers):
            raise PilotageError(f"{self.name} gave a wrong answer at /{stage}, so its figures mean nothing.")
        print(f"{self.name}, {stage} on {connections}: {run.rate:,.0f} a second", file=sys.stderr)
        return run

    def rate(self, case: _Case) -> float:
        return median(run.rate for run in self.runs[case])

    def rates(self, case: _Case) -> str:
        rates = [run.rate for run in self.runs[case]]
        return f"{median(rates):,.0f}" + (f" ({min(rates):,.0f}–{max(rates):,.0f})" if len(rates) > 1 else "")

    def milliseconds(self, case: _Case, percentile: int) -> float:
        return 1000 * quantiles((each for run in self.runs[case] for each in run.latencies), n=100)[percentile - 1]

    def megabytes(self, figure: str) -> float:
        status = Path(f"/proc/{self.child.process.pid}/status").read_text()
        return int(re.findall(rf"{figure}:\s+(\d+) kB", status)[0]) * 1024 / 1e6


def against_pepr(options: Options) -> str:
    cases = list(itertools.product(STAGES, CONNECTIONS))
    with _serving() as sides:
        idle = [side.megabytes("VmRSS") for side in sides]
        for stage, side in itertools.product(STAGES, sides):
            side.measure(stage, max(CONNECTIONS), WARM_UP_SECONDS)
        for _, case, side in itertools.product(range(options.rounds), cases, sides):
            side.runs[case].append(side.measure(*case, SECONDS))
        peak = [side.megabytes("VmHWM") for side in sides]
    busiest = max(run.client_seconds / run.seconds for side in sides for runs in side.runs.values() for run in runs)
    tables = _rates(cases, *sides), _latencies(cases, *sides), _memory({"Once ready": idle, "Peak": peak})
    return "\n".join([*tables, f"The load generator used at most {busiest:.0%} of its core.\n"])


def _rates(cases: list[_Case], ours: _Side, theirs: _Side) -> str:
    rows = []
    for case in cases:
        ratio = ours.rate(case) / theirs.rate(case)
        target = report.verdict(str(TIMES_FASTER), ratio >= TIMES_FASTER)
        rows.append([*map(str, case), ours.rates(case), theirs.rates(case), f"{ratio:.1f}", target])
    return report.table("Reviews a second", ["Path", "Connections", "Pilotage", "Pepr", "Times more", "Target"], rows)


def _latencies(cases: list[_Case], ours: _Side, theirs: _Side) -> str:
    rows = []
    for case in cases:
        figures = [side.milliseconds(case, percentile) for percentile in (50, 99) for side in (ours, theirs)]
        target = report.verdict("a lower p99", figures[2] < figures[3])
        rows.append([*map(str, case), *(f"{each:.2f} ms" for each in figures), target])
    header = ["Path", "Connections", "Pilotage p50", "Pepr p50", "Pilotage p99", "Pepr p99", "Target"]
    return report.table("Time to answer a review", header, rows)


def _memory(figures: dict[str, list[float]]) -> str:
    rows = []
    for case, (ours, theirs) in figures.items():
        target = report.verdict(str(TIMES_SMALLER), theirs / ours >= TIMES_SMALLER)
        rows.append([case, f"{ours:.0f} MB", f"{theirs:.0f} MB", f"{theirs / ours:.1f}", target])
    return report.table("Resident memory of the webhook", ["Case", "Pilotage", "Pepr", "Times less", "Target"], rows)


@contextlib.contextmanager
def _serving() -> Iterator[tuple[_Side, _Side]]:
    """The servers inherit one core from this process, which then moves to another."""
    (our_port, their_port), token, cores = free_ports(2), secrets.token_hex(16), sorted(os.sched_getaffinity(0))
    with scratch_folder("pilotage-benchmark-") as folder, Children(folder / "logs") as children:
        write_certificates(folder)
        tls = ssl.create_default_context(cafile=folder / "ca.crt")
        options = [f"--port={our_port}", "--cert=server.crt", "--key=server.key"]
        serve = python_module("pilotage", "policy", "serve", str(Path(__file__).with_name("hygiene.py")), *options)
        os.sched_setaffinity(0, cores[-1:])
        try:
            with pepr.running_pepr(children, folder, their_port, token) as peer:
                ours = children.start("pilotage", serve, {TOKEN_SETTING: token}, cwd=folder)
                os.sched_setaffinity(0, cores[:1])
                sides = _Side("Pilotage", ours, our_port, token, tls), _Side("Pepr", peer, their_port, token, tls)
                for side in sides:
                    children.wait_for(side.child, side.is_ready)
                yield sides
        finally:
            os.sched_setaffinity(0, cores)
