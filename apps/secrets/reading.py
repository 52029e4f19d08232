"""Reading secrets from their stores, and keeping what was learnt: each one's state and fingerprint, never its value."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from operator import methodcaller

from django.db.models import QuerySet
from django.utils import timezone

from apps.base.installation import keyring
from apps.clusters.events import record_on
from apps.clusters.locks import cluster_transaction
from apps.clusters.models import Cluster, Instance
from apps.projects.models import Project, Revision
from apps.secrets import pacing, uses
from apps.secrets.contexts import Files
from apps.secrets.models import Connector, Use
from apps.secrets.stores import Grants, Stores, ask
from pilotage.kube.client import KubeClient
from pilotage.render.unsealing import fingerprint_of
from pilotage.secrets.connector import Default
from pilotage.secrets.references import MissingSecretError, Outcome, Reference, SecretError, StoreError
from pilotage.wording import listed

DEFAULT_STANDS_IN = "The store has no such secret, so the default stands in. Add it there, or correct the address."

_READ = ["state", "message", "fingerprint", "unusable", "read_at", "changed_at", "failures", "due_at"]


class Reading:
    """What some stores said at about one moment. A connector is called once for all that is asked of it together."""

    def __init__(self, concerned: QuerySet[Use]) -> None:
        """Make it before loading what it reads with, so that any later change to these uses' inputs is noticed."""
        self._at = timezone.now()
        self._was_due = dict(concerned.values_list("pk", "due_at"))
        self._outcomes: dict[Cluster, dict[Reference, Outcome]] = defaultdict(dict)
        self._intervals: dict[int, float] = {}
        self._outdated: set[Reference] = set()

    def read(
        self,
        wanted: Mapping[Cluster, Collection[Reference]],
        client: KubeClient | None = None,
        files: Files | None = None,
    ) -> None:
        """`client` and `files` are for the one cluster that a plan reads for."""
        for (connector, only_for), batch in self._batches(wanted).items():
            references = list(dict.fromkeys(routed for _, _, routed in batch))
            answer = ask(connector, methodcaller("resolve", references), only_for, client, files)
            for cluster, reference, routed in batch:
                self._outcomes[cluster][reference] = answer if isinstance(answer, StoreError) else answer[routed]
            if connector.pk not in self._intervals:
                self._intervals[connector.pk] = pacing.interval_of(connector)
            if only_for and files is not None:
                today = _todays_files(only_for)
                paths = {reference: routed.address.path for _, reference, routed in batch}
                self._outdated |= {each for each, path in paths.items() if files.get(path) != today.get(path)}

    def outcomes(self, cluster: Cluster) -> dict[Reference, Outcome]:
        return self._outcomes[cluster]

    def record(self, planning: Collection[str] = ()) -> None:
        """Ask for a plan where a value is new to an instance, unless it is among those now being planned.

        What a plan read in a file that the project no longer has in that form says nothing of today, and is left out.
        """
        for cluster, outcomes in self._outcomes.items():
            by_mark = {uses.mark_of(each): outcomes[each] for each in outcomes.keys() - self._outdated}
            with cluster_transaction(cluster.pk):
                instances = {row.pk: row for row in cluster.instances.select_for_update(no_key=True)}
                older = Use.objects.filter(instance__in=instances).exclude(read_at__gt=self._at)
                read = [use for use in older.select_for_update(no_key=True) if use.mark in by_mark and use.connector_id]
                news = [(use, said) for use in read if (said := self._note(use, by_mark[use.mark]))]
                Use.objects.bulk_create(read, update_conflicts=True, unique_fields=["id"], update_fields=_READ)
                uses.compare_with_applied(instances.values())
                _tell(cluster, news)
                found = (use for use, _ in news if not isinstance(by_mark[use.mark], SecretError))
                waiting = {instances[use.instance_id] for use in found if _needs_plan(use, instances[use.instance_id])}
                if any(row.name not in planning for row in waiting):
                    cluster.ask_for_plan()

    def _batches(
        self, wanted: Mapping[Cluster, Collection[Reference]]
    ) -> dict[tuple[Connector, Cluster | None], list[tuple[Cluster, Reference, Reference]]]:
        """Group by the call that reads them each cluster's references, as they are wanted and as they are routed."""
        batches, grants_of = defaultdict(list), cache(Grants)
        for cluster, references in wanted.items():
            stores = Stores(cluster, grants_of(cluster.project_id))
            for reference in references:
                try:
                    connector, routed = stores.route(reference)
                except SecretError as error:
                    self._outcomes[cluster][reference] = error
                else:
                    batches[connector, cluster if connector.per_cluster else None].append((cluster, reference, routed))
        return batches

    def _note(self, use: Use, outcome: Outcome) -> str:
        """Put an outcome into its row, and return what is news about it, if anything is."""
        state, fingerprint, use.read_at = use.state, use.fingerprint, self._at
        if isinstance(outcome, SecretError):
            use.state = Use.State.MISSING if isinstance(outcome, MissingSecretError) else Use.State.FAILING
            use.message = str(outcome)
        else:
            stands_in = isinstance(outcome, Default)
            use.state, use.message = (Use.State.MISSING, DEFAULT_STANDS_IN) if stands_in else (Use.State.FOUND, "")
            use.fingerprint = fingerprint_of(keyring(), outcome)
            use.unusable = use.unusable if use.fingerprint == fingerprint else ""
            if use.unusable:
                use.state, use.message = Use.State.FAILING, use.unusable
        self._schedule(use, failed=isinstance(outcome, SecretError))
        if use.fingerprint != fingerprint:
            use.changed_at = self._at
            if fingerprint:
                return "changed" if use.state == Use.State.FOUND else use.state
        is_first_value = state == Use.State.UNREAD and not isinstance(outcome, SecretError)
        return "" if is_first_value or state == use.state else use.state

    def _schedule(self, use: Use, *, failed: bool) -> None:
        """A reading that was asked for since this one began is never put off, as this one may have come too early."""
        asked = use.due_at if use.due_at != self._was_due.get(use.pk) else None
        use.failures = use.failures + (asked is None) if failed else 0
        regular = pacing.next_reading(self._at, self._intervals.get(use.connector_id or 0, 0), use.failures)
        use.due_at = min(filter(None, (asked, regular)), default=None)


class PlanReader:
    """Reads the stores afresh for a plan, or its apply. `planning` names the instances that need no other plan."""

    def __init__(
        self,
        cluster: Cluster,
        client: KubeClient,
        revisions: Sequence[Revision],
        planning: Collection[str] = (),
        *,
        records: bool = True,
    ) -> None:
        self._records = records
        self._cluster, self._client, self._files, self._planning = cluster, client, Files(revisions), planning
        self.defaulted: set[Reference] = set()

    def __call__(self, references: Collection[Reference]) -> dict[Reference, Outcome]:
        reading = Reading(Use.objects.filter(instance__cluster=self._cluster))
        reading.read({self._cluster: references}, self._client, self._files)
        if self._records:
            reading.record(self._planning)
        outcomes = reading.outcomes(self._cluster)
        self.defaulted.update(each for each, outcome in outcomes.items() if isinstance(outcome, Default))
        return outcomes


def _todays_files(cluster: Cluster) -> Files:
    revision = Project.objects.get(pk=cluster.project_id).revision
    return Files([revision] if revision else [])


def _needs_plan(use: Use, instance: Instance) -> bool:
    """A value that is back to the applied one counts too, as a plan for the one in between may be waiting."""
    return bool(use.applied_fingerprint) or instance.pending


def _tell(cluster: Cluster, news: list[tuple[Use, str]]) -> None:
    words = {
        "changed": "found a new value of",
        Use.State.FOUND: "can read again",
        Use.State.MISSING: "found no value of",
        Use.State.FAILING: "could not read",
    }
    for kind, phrase in words.items():
        if names := sorted({use.name for use, said in news if said == kind}):
            record_on(cluster, None, f"secret.{kind}", f"{phrase} {listed(names)} for {cluster}")
