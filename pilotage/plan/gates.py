"""What a step waits for: other tools' work before it writes, and health after."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from pilotage.kube.disclosure import Disclosure
from pilotage.kube.health import Health, assess, diagnose
from pilotage.kube.health.status import condition
from pilotage.kube.live import read_live
from pilotage.objects import Manifest, ObjectKey, dig
from pilotage.project.schema.template import HealthCheckExpr
from pilotage.secrets.scrubbing import scrub

DEFAULT_TIMEOUT = 300.0


class Target(NamedTuple):
    key: ObjectKey
    api_version: str
    may_expire: bool = False
    """Whether its absence means that it has finished, as for a Job with a time to live."""
    must_stop: bool = False
    """Whether it is a Flux Kustomization that is awaited until it is suspended and idle, healthy or not."""


class Gate(BaseModel):
    """Times are in seconds."""

    model_config = ConfigDict(frozen=True)

    timeout: float = DEFAULT_TIMEOUT
    retry_interval: float = 60.0
    before: tuple[Target, ...] = ()
    after: tuple[Target, ...] = ()
    expressions: tuple[HealthCheckExpr, ...] = ()


class Reading:
    """The live state of some targets, read at one moment."""

    def __init__(self, disclosure: Disclosure, selector: str, targets: Iterable[Target]) -> None:
        self._disclosure = disclosure
        self._live = read_live(disclosure.client, {target.key: target.api_version for target in targets}, selector)

    def unready(
        self, targets: Iterable[Target], expressions: Collection[HealthCheckExpr] = (), *, needs_signal: bool = False
    ) -> list[tuple[ObjectKey, Health]]:
        """Return the targets that are not ready, failed ones first. One that gives no signal is ready, unless told."""
        ready = ("healthy",) if needs_signal else ("healthy", "unknown")
        verdicts = health_of(self._disclosure, [(t, self._live.get(t.key), expressions) for t in targets])
        unready = [(key, health) for key, health in verdicts.items() if health.state not in ready]
        return sorted(unready, key=lambda each: each[1].state != "failed")


def health_of(
    disclosure: Disclosure, objects: Iterable[tuple[Target, Manifest | None, Collection[HealthCheckExpr]]]
) -> dict[ObjectKey, Health]:
    """Judge objects, and ask the cluster for the reason where one is not healthy."""
    verdicts: dict[ObjectKey, Health] = {}
    troubled: list[tuple[ObjectKey, Manifest]] = []
    for target, live, expressions in objects:
        if live is None:
            verdicts[target.key] = (
                Health("healthy") if target.may_expire else Health("progressing", "It does not exist")
            )
            continue
        if target.must_stop:
            verdicts[target.key] = _stopping(live)
            continue
        verdicts[target.key] = assess(live, expressions)
        if verdicts[target.key].state in ("progressing", "failed"):
            troubled.append((target.key, live))
    reasons = disclosure.client.map(lambda each: _explained(disclosure, each[1], verdicts[each[0]]), troubled)
    return verdicts | {key: health for (key, _), health in zip(troubled, reasons, strict=True)}


def is_reconciling(kustomization: Manifest) -> bool:
    """Flux reports Ready as Unknown for as long as a reconciliation runs. Suspending does not cut one short."""
    return condition(kustomization, "Ready").status == "Unknown"


def _stopping(kustomization: Manifest) -> Health:
    if not dig(kustomization, "spec", "suspend"):
        return Health("failed", "Something has resumed it.")
    if is_reconciling(kustomization):
        return Health("progressing", "Flux has yet to finish a reconciliation that it had begun")
    return Health("healthy")


def _explained(disclosure: Disclosure, live: Manifest, health: Health) -> Health:
    """A pod's last words and a controller's complaints may quote a secret."""
    health = diagnose(disclosure.client, live, health)
    if health.pod or ObjectKey.of(live) in disclosure.sealed:
        return replace(health, message=scrub(health.message, disclosure.known_to(live)))
    return health
