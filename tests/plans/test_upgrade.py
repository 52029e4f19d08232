import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from apps.clusters.models import Cluster, Environment
from apps.plans import gates
from apps.plans.models import Plan


@pytest.mark.slow
def test_an_approval_from_before_there_were_gates_still_counts(transactional_db, shop, admin):
    cluster = Cluster.objects.get(name="production")
    plan = cluster.plans.create(status="approved", approved_by=admin, approved_at=timezone.now())
    cluster.plans.create(status="applied", approved_at=timezone.now())
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    MigrationExecutor(connection).migrate([("plans", "0003_findings")])
    MigrationExecutor(connection).migrate(latest)

    Environment.objects.update(approvals=1)
    assert [[each.user for each in row.approvals.all()] for row in Plan.objects.all()] == [[], [admin]]
    assert gates.obstacle(Plan.objects.get(pk=plan.pk)) == ""
