import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("clusters", "0003_fleets"),
        ("plans", "0004_fleets"),
        ("projects", "0003_fleets"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Strategy",
            fields=[
                ("stages", models.JSONField(default=list)),
                (
                    "roll_back",
                    models.BooleanField(default=True, help_text="Whether a stage that fails is rolled back by itself."),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="strategy",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Rollout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stages", models.JSONField(default=list)),
                (
                    "roll_back",
                    models.BooleanField(default=True, help_text="Whether a stage that fails is rolled back by itself."),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("planning", "Planning"),
                            ("ready", "Ready"),
                            ("running", "Running"),
                            ("stuck", "Stuck"),
                            ("paused", "Paused"),
                            ("rolling_back", "Rolling Back"),
                            ("halted", "Halted"),
                            ("done", "Done"),
                            ("aborted", "Aborted"),
                            ("superseded", "Superseded"),
                        ],
                        db_index=True,
                        default="planning",
                        max_length=16,
                    ),
                ),
                (
                    "automatic",
                    models.BooleanField(
                        default=False, help_text="Pilotage made it, as inputs changed on many clusters."
                    ),
                ),
                (
                    "stage",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="The position of the stage that it has come to."
                    ),
                ),
                ("soak_until", models.DateTimeField(null=True)),
                (
                    "holds",
                    models.BooleanField(
                        default=False, help_text="While it does, newer changes to its clusters get no plan."
                    ),
                ),
                (
                    "emergency_reason",
                    models.TextField(blank=True, help_text="Why an admin let it past gates and soak times."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rollouts", to="projects.project"
                    ),
                ),
                (
                    "undoes",
                    models.ForeignKey(
                        help_text="What it rolls back.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rollouts.rollout",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stage", models.PositiveSmallIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planning", "Planning"),
                            ("waiting", "Waiting"),
                            ("stuck", "Stuck"),
                            ("applying", "Applying"),
                            ("checking", "Checking"),
                            ("applied", "Applied"),
                            ("unchanged", "Unchanged"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                            ("rolling_back", "Rolling Back"),
                            ("rolled_back", "Rolled Back"),
                            ("untouched", "Untouched"),
                        ],
                        db_index=True,
                        default="planning",
                        max_length=16,
                    ),
                ),
                ("message", models.TextField(blank=True, help_text="What it is waiting for, or what became of it.")),
                (
                    "failure",
                    models.TextField(blank=True, help_text="Why it failed. That stays while it is rolled back."),
                ),
                (
                    "inputs",
                    models.CharField(help_text="Names the cluster's inputs, as its plan has them.", max_length=64),
                ),
                (
                    "seen_version",
                    models.PositiveBigIntegerField(help_text="The cluster's `planned_version` when that was checked."),
                ),
                ("instances", models.JSONField(default=list, help_text="Those that were written to.")),
                (
                    "cleared",
                    models.BooleanField(
                        default=False, help_text="Approved through the rollout, which may thus start it."
                    ),
                ),
                (
                    "started",
                    models.BooleanField(
                        default=False, help_text="The rollout started it, and not a person from its plan."
                    ),
                ),
                (
                    "outdated",
                    models.BooleanField(default=False, help_text="Its plan is void, and its inputs have moved on."),
                ),
                (
                    "attempts",
                    models.PositiveSmallIntegerField(default=0, help_text="How often in a row it was planned again."),
                ),
                ("retry_at", models.DateTimeField(null=True)),
                ("unsettled_since", models.DateTimeField(null=True)),
                ("check_asked_at", models.DateTimeField(null=True)),
                (
                    "approved_plan",
                    models.ForeignKey(
                        help_text="An earlier one, whose approvals may carry over.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="plans.plan",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="targets", to="clusters.cluster"
                    ),
                ),
                (
                    "first_written",
                    models.ForeignKey(
                        help_text="A rollback returns to what ran before this.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="plans.plan",
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="targets", to="plans.plan"
                    ),
                ),
                (
                    "rollout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="targets", to="rollouts.rollout"
                    ),
                ),
                (
                    "undo_plan",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="undone_targets",
                        to="plans.plan",
                    ),
                ),
            ],
            options={
                "ordering": ["stage", "cluster__name"],
                "constraints": [models.UniqueConstraint(fields=("rollout", "cluster"), name="cluster_in_rollout_once")],
            },
        ),
    ]
