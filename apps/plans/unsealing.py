"""How a plan, and then its apply, reads the secret stores."""

from django.db.models import Q

from apps.base.installation import keyring
from apps.clusters.models import Snapshot
from apps.plans.drafts import Draft
from apps.plans.models import Plan
from apps.plans.queueing import replaces_automatic
from apps.projects.fetching import shelf_of
from apps.projects.models import Revision
from apps.secrets.reading import PlanReader
from pilotage.kube.client import KubeClient
from pilotage.render.unsealing import Unsealer


def reader_for_planning(plan: Plan, client: KubeClient, draft: Draft) -> PlanReader:
    if plan.preview:
        return PlanReader(plan.cluster, client, [plan.preview.revision], records=False)
    selected = draft.request.selected
    snapshots = [each for name, each in draft.goal.snapshots.items() if name in selected]
    revisions = _revisions(plan, draft.goal.revision, Q(pk__in={each.revision_id for each in snapshots}))
    return PlanReader(plan.cluster, client, revisions, selected if _answers_inputs(plan) else ())


def unsealer_for(plan: Plan, client: KubeClient) -> Unsealer:
    snapshots = Snapshot.objects.filter(pk__in=plan.planned_instances.values("snapshot"))
    revisions = _revisions(plan, plan.revision, Q(pk__in=snapshots.values("revision")))
    return Unsealer(keyring(), PlanReader(plan.cluster, client, revisions), shelf_of(plan.cluster.project))


def _revisions(plan: Plan, own: Revision | None, of_snapshots: Q) -> list[Revision]:
    """Where value files are looked for. A plan that goes back keeps today's values, but for a file that is gone."""
    if own and plan.purpose == Plan.Purpose.SYNC:
        return [own]
    earlier = Revision.objects.filter(of_snapshots).order_by("-pk")
    return [each for each in (plan.cluster.revision, own, *earlier) if each]


def _answers_inputs(plan: Plan) -> bool:
    """Whether it is the automatic plan, or takes its place. Any other may never be applied."""
    is_of_today = plan.purpose == Plan.Purpose.SYNC and not plan.repeats_id
    return is_of_today and (plan.automatic or replaces_automatic(plan.cluster, plan.instances))
