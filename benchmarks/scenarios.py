"""What is measured. Each scenario has servers of its own, and returns one table."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from statistics import median

import click

from benchmarks import report
from benchmarks.deployer import Deployer, Edit
from benchmarks.kubectl import Kubectl
from benchmarks.product import Pilotage
from benchmarks.rig import running_rig
from benchmarks.workloads import OBJECTS_IN_APP, Workload

CREATE = "Apply, every object created"
PAGE = "Page of the plan that changes every object"

# How many times faster than kubectl Pilotage should be.
LOOPBACK_TARGETS = {Edit.NOTHING.value: 15, Edit.ONE_VALUE.value: 10, Edit.EVERY_OBJECT.value: 2, CREATE: 1.3}
DISTANT_TARGETS = {Edit.NOTHING.value: 50, Edit.ONE_VALUE.value: 40, Edit.EVERY_OBJECT.value: 8, CREATE: 5}

SCALE = 10
MOST_TIMES_AS_LONG = 12
MOST_WORKER_MB = 500

_WARM = (Edit.NOTHING, Edit.ONE_VALUE, Edit.EVERY_OBJECT)


@dataclass(frozen=True)
class Options:
    objects: int
    rounds: int
    kubectl: bool


class Timings(defaultdict[str, list[float]]):
    """The seconds that one side took, by case."""

    def __init__(self, side: str) -> None:
        super().__init__(list)
        self._side = side

    def add(self, case: str, seconds: float) -> None:
        self[case].append(seconds)
        click.echo(f"{seconds:7.2f} s  {self._side}: {case}", err=True)


def against_kubectl(round_trip: float, targets: Mapping[str, float], options: Options) -> str:
    workload = Workload(apps=options.objects // OBJECTS_IN_APP)
    ours, theirs = Timings("Pilotage"), Timings("kubectl")
    # From afar, kubectl takes minutes for a round, nearly all in round trips, which do not vary. One round will do.
    turns = [options.kubectl and (not round_trip or n == options.rounds // 2) for n in range(options.rounds)]
    with running_rig(round_trip) as rig:
        pilotage = _deployed(Pilotage(rig, workload))
        kubectl: Deployer | None = None
        for with_kubectl in turns:
            copy = Pilotage(rig, workload)
            ours.add(CREATE, copy.create())
            copy.disconnect()
            if with_kubectl:
                kubectl = Kubectl(rig, workload)
                theirs.add(CREATE, kubectl.create())
                kubectl.settle()
            for edit in _WARM:
                ours.add(edit.value, pilotage.plan(edit))
                if kubectl and with_kubectl:
                    theirs.add(edit.value, kubectl.plan(edit))
            ours.add(Edit.COLD.value, pilotage.plan(Edit.COLD))
    theirs[Edit.COLD.value] = theirs[Edit.NOTHING.value]  # kubectl's pipeline has no cache: it always builds.

    def row(case: str) -> list[str]:
        cells = [case, report.seconds(ours[case]), report.seconds(theirs[case])]
        if not theirs[case]:
            return [*cells, "", ""]
        ratio, target = median(theirs[case]) / median(ours[case]), targets.get(case)
        return [*cells, f"{ratio:.1f}", report.verdict(f"{target:g}", ratio >= target) if target else ""]

    where = f"{round_trip * 1000:g} ms round trip" if round_trip else "loopback"
    header = ["Case", "Pilotage", "kubectl", "Times faster", "Target"]
    return report.table(f"{workload.objects:,} objects, {where}", header, map(row, [*targets, Edit.COLD.value]))


def scale(options: Options) -> str:
    """The two sizes take turns, each with servers of its own, so that neither has the other's objects to skip."""
    small = Workload(apps=options.objects // OBJECTS_IN_APP)
    large = Workload(small.apps, instances=SCALE)
    sizes = [f"{workload.objects:,} objects" for workload in (small, large)]
    few, many = map(Timings, sizes)
    with running_rig() as small_rig, running_rig() as large_rig:
        sides = [(few, _deployed(Pilotage(small_rig, small))), (many, _deployed(Pilotage(large_rig, large)))]
        for _ in range(options.rounds):
            for edit in _WARM:
                for timings, pilotage in sides:
                    timings.add(edit.value, pilotage.plan(edit))
            for timings, pilotage in sides:
                timings.add(PAGE, pilotage.open_page())
        peaks = [rig.worker_peak_bytes() / 1e6 for rig in (small_rig, large_rig)]

    def row(case: str) -> list[str]:
        ratio = median(many[case]) / median(few[case])
        target = "" if case == PAGE else report.verdict(f"at most {MOST_TIMES_AS_LONG}", ratio <= MOST_TIMES_AS_LONG)
        return [case, report.seconds(few[case]), report.seconds(many[case]), f"{ratio:.1f}", target]

    memory = [
        "Peak memory of a worker",
        *(f"{peak:.0f} MB" for peak in peaks),
        f"{peaks[1] / peaks[0]:.1f}",
        report.verdict(f"under {MOST_WORKER_MB} MB", peaks[1] < MOST_WORKER_MB),
    ]
    return report.table(f"{sizes[1]}, loopback", ["Case", *sizes, "Ratio", "Target"], [*map(row, few), memory])


def many_kustomizations(options: Options) -> str:
    workload = Workload(apps=1, instances=options.objects, share_namespace=True)
    timings = Timings("Pilotage")
    with running_rig() as rig:
        pilotage = Pilotage(rig, workload)
        timings.add(CREATE, pilotage.create())
        pilotage.settle()
        for edit in _WARM * options.rounds:
            timings.add(edit.value, pilotage.plan(edit))
    rows = ([case, report.seconds(samples)] for case, samples in timings.items())
    return report.table(f"{workload.instances:,} kustomizations of four objects, loopback", ["Case", "Pilotage"], rows)


def _deployed(pilotage: Pilotage) -> Pilotage:
    pilotage.create()
    pilotage.settle()
    return pilotage


DEPLOYING: dict[str, Callable[[Options], str]] = {
    "loopback": partial(against_kubectl, 0, LOOPBACK_TARGETS),
    "20ms": partial(against_kubectl, 0.02, DISTANT_TARGETS),
    "scale": scale,
    "flux": many_kustomizations,
}
