from typing import Any

from django.db import migrations


def record_approvals(apps: Any, _editor: object) -> None:
    """The one approval that a plan could have becomes a row of its own."""
    plans, approval = apps.get_model("plans", "Plan")._base_manager, apps.get_model("plans", "Approval")
    approved = plans.exclude(approved_by=None).exclude(approved_at=None).values_list("pk", "approved_by", "approved_at")
    approval.objects.bulk_create((approval(plan_id=pk, user_id=user, at=at) for pk, user, at in approved), 500)


class Migration(migrations.Migration):
    dependencies = [("plans", "0004_fleets")]

    operations = [migrations.RunPython(record_approvals, migrations.RunPython.noop)]
