import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("plans", "0003_findings"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="likeness",
            field=models.CharField(blank=True, help_text="The same for the same change on any cluster.", max_length=64),
        ),
        migrations.AddField(
            model_name="change",
            name="routine",
            field=models.BooleanField(default=False, help_text="Automation needs no person to confirm it."),
        ),
        migrations.AddField(
            model_name="plan",
            name="authors",
            field=models.JSONField(default=list, help_text="The ids of those who asked for it, or changed its inputs."),
        ),
        migrations.AddField(
            model_name="plan",
            name="content_digest",
            field=models.CharField(blank=True, help_text="Of all that an approver is shown.", max_length=64),
        ),
        migrations.AddField(
            model_name="plan",
            name="emergency_reason",
            field=models.TextField(blank=True, help_text="Why an admin let it past its environment's gates."),
        ),
        migrations.AddField(
            model_name="plan",
            name="likeness",
            field=models.CharField(
                blank=True, help_text="The same for the same changes on any cluster.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="repeats",
            field=models.ForeignKey(
                help_text="It has that plan's inputs, and not today's.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="plans.plan",
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="seeks_rollout",
            field=models.BooleanField(db_index=True, default=False, help_text="It may yet be taken into a rollout."),
        ),
        migrations.AddField(
            model_name="plan",
            name="staged",
            field=models.BooleanField(default=False, help_text="A rollout made it."),
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approvals", to="plans.plan"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("plan", "user"), name="plan_approved_once_by_a_person")
                ],
            },
        ),
    ]
