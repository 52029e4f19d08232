"""The side to beat: `kustomize build | flux envsubst | kubectl diff` or `apply`, server-side."""

import functools
import os
import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.deployer import BenchmarkError, Deployer
from benchmarks.workloads import Inputs
from pilotage import programs

_FLUX = programs.Program(programs.Package("flux", "2.8.8"), (2, 3))
_TIME_LIMIT = 600


class Kubectl(Deployer):
    """It deploys a workload's first instance, so it is for workloads of one."""

    def _apply(self) -> float:
        return self._run("apply", Inputs(), expected_status=0)[0]

    def _diff(self, inputs: Callable[[], Inputs]) -> tuple[float, list[str]]:
        seconds, output = self._run("diff", inputs(), expected_status=1)
        return seconds, f"\n{output}".split("\n--- ")[1:]

    def _run(self, verb: str, inputs: Inputs, expected_status: int) -> tuple[float, str]:
        folder = self.rig.folder / self.name
        folder.mkdir(exist_ok=True)
        for file, text in {**self.workload.kustomization(inputs), "kubeconfig": self.rig.kubeconfig}.items():
            (folder / file).write_text(text)
        commands = (
            [str(programs.locate("kustomize")), "build", "."],
            [str(_flux()), "envsubst", "--strict"],
            [str(programs.locate("kubectl")), verb, "--server-side", "--force-conflicts", "--filename=-"],
        )
        environment = {
            "PATH": os.environ["PATH"],  # kubectl runs `diff`.
            "HOME": str(self.rig.folder),  # Where it keeps its discovery cache, for all runs to share.
            "KUBECONFIG": "kubeconfig",
            **self.workload.values(self.name, 0, inputs),
        }
        pipeline = " | ".join(map(shlex.join, commands))
        started = time.perf_counter()
        done = subprocess.run(
            pipeline, shell=True, cwd=folder, env=environment, capture_output=True, text=True, timeout=_TIME_LIMIT
        )
        seconds = time.perf_counter() - started
        if done.returncode != expected_status:
            raise BenchmarkError(f"kubectl {verb} ended with status {done.returncode}: {done.stderr}")
        return seconds, done.stdout


@functools.cache
def _flux() -> Path:
    return programs.provide("flux", _FLUX)
