"""Pilotage's side, driven through the REST API as a user's script would drive it."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import httpx

from benchmarks.deployer import BenchmarkError, Deployer
from benchmarks.workloads import Inputs

ATTEMPTS = 4
PAGE_SIZE = 500
TIME_LIMIT = 600
# Polling takes processor time from the worker, so a long wait is looked at less often. The lateness counts against us.
SHORTEST_POLL, POLL_SHARE = 0.02, 0.03

Json = dict[str, Any]


class Pilotage(Deployer):
    """Each copy of a workload is a project and a cluster of its own."""

    def settle(self) -> None:
        """A cluster is checked often until it is seen to be healthy, and such a check would disturb a timed plan."""
        super().settle()
        self._call("POST", f"clusters/{self.name}/check/")
        until(lambda: self._call("GET", f"clusters/{self.name}/")["health"] == "healthy", "a healthy cluster")

    def disconnect(self) -> None:
        """Leave the objects in the cluster, and stop Pilotage from checking them."""
        self.rig.api.call("DELETE", f"clusters/{self.name}/credentials/")

    def open_page(self) -> float:
        """Time the page of the newest plan."""
        with httpx.Client(base_url=self.rig.api.url, trust_env=False, timeout=TIME_LIMIT) as browser:
            token = browser.get("/accounts/login/").cookies["pilotage_csrf"]
            form = {"username": "admin", "password": self.rig.password, "csrfmiddlewaretoken": token}
            browser.post("/accounts/login/", data=form)
            return browser.get(f"/plans/{self._newest_plan()['id']}/").raise_for_status().elapsed.total_seconds()

    def _apply(self) -> float:
        self.rig.api.upload(self.name, self.workload.project(self.name, Inputs()))
        self._call("PUT", f"clusters/{self.name}/credentials/", kubeconfig=self.rig.kubeconfig)
        path = self._make_plan()
        self._call("POST", f"{path}approve/")
        asked = datetime.now(UTC)
        self._call("POST", f"{path}apply/")
        self._await("applied")
        written = max(datetime.fromisoformat(step["written_at"]) for step in self._rows(f"{path}steps/"))
        return (written - asked).total_seconds()

    def _diff(self, inputs: Callable[[], Inputs]) -> tuple[float, list[str]]:
        """A plan that Pilotage starts by itself would share the work or the processor, so that attempt is dropped."""
        for _ in range(ATTEMPTS):
            automatic = self._newest_automatic_plans()
            self.rig.api.upload(self.name, self.workload.project(self.name, inputs()))
            started = time.perf_counter()
            diffs = [change["diff"] for change in self._rows(f"{self._make_plan()}changes/")]
            seconds = time.perf_counter() - started
            if self._newest_automatic_plans() == automatic:
                return seconds, diffs
        raise BenchmarkError(f"An automatic plan got in before each of {ATTEMPTS} timed ones.")

    def _make_plan(self) -> str:
        """Return the plan's path in the API, once it is ready."""
        plan = self._call("POST", "plans/", cluster=self.name)
        self._await("ready")
        return f"plans/{plan['id']}/"

    def _await(self, status: str) -> None:
        plan: Json = {}

        def has_stopped() -> bool:
            plan.update(self._newest_plan())
            return plan["status"] not in ("queued", "planning", "applying")

        until(has_stopped, f"a plan to be {status}")
        if plan["status"] != status:
            raise BenchmarkError(f"A plan is {plan['status']}, not {status}. {plan['error']}")

    def _newest_plan(self) -> Json:
        plan: Json = self._call("GET", f"plans/?cluster={self.name}&automatic=false&page_size=1")["results"][0]
        return plan

    def _newest_automatic_plans(self) -> list[int]:
        return [plan["id"] for plan in self._rows(f"plans/?cluster={self.name}&automatic=true")]

    def _rows(self, path: str) -> Iterator[Json]:
        following = str(httpx.URL(path).copy_add_param("page_size", PAGE_SIZE))
        while following:
            page = self._call("GET", following)
            yield from page["results"]
            following = page["next"]

    def _call(self, method: str, path: str, **body: object) -> Any:
        return self.rig.api.call(method, path, json=None if method == "GET" else body)


def until(condition: Callable[[], bool], awaited: str) -> None:
    started = time.monotonic()
    while not condition():
        if (waited := time.monotonic() - started) > TIME_LIMIT:
            raise BenchmarkError(f"Gave up after {TIME_LIMIT} s of waiting for {awaited}.")
        time.sleep(max(SHORTEST_POLL, waited * POLL_SHARE))
