"""Only mutates and validates, so it needs no cluster. A pod's name chooses what goes wrong."""

import os
import time
from pathlib import Path

from pilotage.policy import Capability, Settings

settings = Settings(on_error="ignore", timeout=float(os.environ.get("TIMEOUT", "30")), log_level="debug")
trial = Capability("trial")
gate = Capability("gate")
pods = gate.when("Pod").created()


@pods.mutate
def label(request):
    request.set_label("example.com/team", "shop")


@pods.with_name("spins").mutate
@trial.when("Pod").created().with_name("spins").validate
def spin(request):
    request.set_label("partial", "yes")
    try:
        while True:
            time.sleep(0.01)
    finally:
        Path(f"stopped-{request.object['metadata']['uid']}").touch()


@pods.with_name("waits").validate
def wait(request):
    Path("waiting").touch()
    while not Path("go").exists():
        time.sleep(0.01)


@pods.validate
def no_host_network(request):
    if request.object["spec"].get("hostNetwork"):
        request.deny("hostNetwork is not allowed")
