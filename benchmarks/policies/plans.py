"""What twenty policies add to a plan that changes every object."""

from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from benchmarks import report
from benchmarks.deployer import BenchmarkError, Edit
from benchmarks.product import Pilotage, until
from benchmarks.rig import Rig, running_rig
from benchmarks.scenarios import Options, Timings
from benchmarks.workloads import OBJECTS_IN_APP, Workload

MOST_SECONDS = 1.0
CASES = (Edit.EVERY_OBJECT, Edit.NOTHING)

EVERY_KIND = ["Deployment", "Service", "ConfigMap", "ServiceAccount"]
# These warn, as the workload breaks some of them.
PACKED: list[dict[str, object]] = [
    {"pack": "pod-security-baseline"},
    {"pack": "pod-security-restricted"},
    {"pack": "no-latest-tag"},
    {"pack": "allowed-registries", "params": {"registries": ["ghcr.io"]}},
    {"pack": "resource-requests"},
    {"pack": "required-labels", "params": {"labels": ["app"]}, "match": {"kinds": EVERY_KIND}},
]
WRITTEN = [
    (["Deployment"], "object.spec.replicas <= 10"),
    (["Deployment"], "object.spec.strategy.type == 'RollingUpdate'"),
    (["Pod"], "object.spec.containers.all(c, !c.image.matches('^evil[.]'))"),
    (["Pod"], "object.spec.?volumes.orValue([]).all(v, !has(v.hostPath))"),
    (["Service"], "object.spec.ports.all(p, p.port > 0)"),
    (["ConfigMap"], "size(object.data) < 100"),
    (EVERY_KIND, "object.metadata.namespace != 'default'"),
]


def with_policies(options: Options) -> str:
    """The two sides take turns, each with servers of its own."""
    workload = Workload(apps=options.objects // OBJECTS_IN_APP)
    none, twenty = Timings("no policy"), Timings("twenty policies")
    with running_rig() as bare, running_rig() as guarded:
        _add_policies(guarded)
        sides = [(none, Pilotage(bare, workload)), (twenty, Pilotage(guarded, workload))]
        for _, pilotage in sides:
            pilotage.create()
            pilotage.settle()
        until(lambda: _is_scanned(guarded), "the scan that follows an apply")
        for edit in CASES * options.rounds:
            for timings, pilotage in sides:
                timings.add(edit.value, pilotage.plan(edit))
            if edit is Edit.EVERY_OBJECT:
                _check_findings(guarded, workload)

    def row(case: str) -> list[str]:
        added, ratio = median(twenty[case]) - median(none[case]), median(twenty[case]) / median(none[case])
        target = report.verdict(f"under {MOST_SECONDS:g} s", added < MOST_SECONDS)
        return [
            case,
            report.seconds(none[case]),
            report.seconds(twenty[case]),
            f"{ratio:.2f}",
            f"{added:.2f} s",
            target,
        ]

    header = ["Case", "No policy", "Twenty policies", "Ratio", "Added", "Target"]
    return report.table(f"{workload.objects:,} objects, with policies", header, (row(each.value) for each in CASES))


def _add_policies(rig: Rig) -> None:
    specs = [each | {"mode": "warn"} for each in PACKED]
    specs += ({"match": {"kinds": kinds}, "validations": [{"expression": text}]} for kinds, text in WRITTEN)
    for number, spec in enumerate(specs):
        rig.api.call("POST", "policies/", json={"name": f"rule-{number}", "spec": spec})
    code = Path(__file__).with_name("house.py").read_text()
    rig.api.call("POST", "policy-modules/", json={"name": "house", "code": code})
    if len(rig.api.call("GET", "policies/")["results"]) != 20:
        raise BenchmarkError("There are not twenty policies.")


def _is_scanned(rig: Rig) -> bool:
    scans = rig.api.call("GET", "policy-scans/")["results"]
    return bool(scans) and datetime.fromisoformat(scans[0]["due_at"]) > datetime.now(UTC)


def _check_findings(rig: Rig, workload: Workload) -> None:
    findings = rig.api.call("GET", "plans/?automatic=false&page_size=1")["results"][0]["findings"]
    counts = {each["policy"]: each["count"] for each in findings}
    if {counts.get("rule-1"), counts.get("house.team")} != {workload.apps}:
        raise BenchmarkError(f"The policies did not judge every Deployment: {counts}.")
