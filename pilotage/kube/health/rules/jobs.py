"""A Job is healthy once it has finished well, and not while it runs: what depends on a migration must wait for it."""

from pilotage.kube.health.rules import rule
from pilotage.kube.health.status import condition, count, explain
from pilotage.kube.health.verdict import HEALTHY, Health
from pilotage.objects import JOB, Manifest, dig


@rule(*JOB)
def job(manifest: Manifest) -> Health:
    for name in ("Failed", "FailureTarget"):
        if (failure := condition(manifest, name)).is_true:
            return Health("failed", explain("The Job failed", failure.message or failure.reason))
    if condition(manifest, "Complete").is_true:
        return HEALTHY
    if dig(manifest, "spec", "suspend"):
        return Health("healthy", "Suspended")
    wanted = dig(manifest, "spec", "completions") or 1
    return Health("progressing", f"{count(manifest, 'succeeded')} of {wanted} pods completed")


@rule("batch", "CronJob")
def cron_job(manifest: Manifest) -> Health:
    """Its last run says nothing of the spec that was just applied, and its next may be a month away."""
    return Health("healthy", "Suspended") if dig(manifest, "spec", "suspend") else HEALTHY
