import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("activity", "0001_initial"),
        ("rollouts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="event",
            name="rollout",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="events", to="rollouts.rollout"
            ),
        ),
    ]
