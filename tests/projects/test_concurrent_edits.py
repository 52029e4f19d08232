from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from apps.accounts.models import User
from apps.clusters import actions
from apps.clusters.models import Instance
from apps.clusters.values import resolved


def test_edits_that_start_from_one_revision_all_land(transactional_db, admin, shop):
    values = {"greeting": "hi", "replicas": "3", "password": "changed", "namespace": "elsewhere"}
    # Each is loaded, with its project's revision, before any of them writes.
    copies = [
        Instance.objects.select_related("cluster__project__revision").get(cluster__name="staging") for _ in values
    ]

    def edit(instance, name):
        try:
            actions.edit_instance(User.objects.get(pk=admin.pk), instance, values={name: values[name]})
        finally:
            connection.close()

    with ThreadPoolExecutor(len(values)) as pool:
        list(pool.map(edit, copies, values))

    variables = resolved(Instance.objects.get(cluster__name="staging")).variables
    assert {name: value.text for name, value in variables.items()} == values
    assert list(shop.revisions.values_list("number", flat=True)) == [5, 4, 3, 2, 1]
